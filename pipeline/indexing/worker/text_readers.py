"""Hear speech and read text on screen, and commit the words. It runs in the worker."""

import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType

from shotseek.extractors import vitals
from shotseek.extractors.decoders import passing
from shotseek.extractors.errors import DecodeError, PassingError
from shotseek.operating_system import usable_cores
from shotseek.pipeline.indexing.work import Batch
from shotseek.pipeline.indexing.worker import extracting
from shotseek.pipeline.indexing.worker.engines import Setup
from shotseek.pipeline.indexing.worker.extracting import BatchReport, News, Reached
from shotseek.pipeline.sources.collection import SourceVideo
from shotseek.pipeline.store.shot_table import content_key
from shotseek.pipeline.store.store import Store
from shotseek.pipeline.store.texts import SCREEN_TEXT, SPEECH, FileText, save_texts

# By column. Each has a `RECIPE`, a function `prepare` and a class `Reader`.
READERS = {
    SPEECH: "shotseek.extractors.text.speech",
    SCREEN_TEXT: "shotseek.extractors.text.screen",
}


def reader_module(name: str) -> ModuleType:
    return import_module(READERS[name])


def read_text(store_path: Path, batch: Batch, setup: Setup, tell: Callable[[News], None]) -> None:
    [column], machine, store = batch.columns, setup.machine, Store(store_path)
    with vitals.doing("loading"):
        threads = max(1, usable_cores() // machine.workers)
        (module := reader_module(column.name)).prepare(machine.weights)  # this may be a Ray node
        reader = module.Reader(machine.weights, machine.device, threads)
    told: dict[str, float] = {}

    def reached(video: SourceVideo, seconds: float) -> None:
        vitals.step(video.path)
        if seconds >= told.get(video.key, 0) + 1:
            told[video.key] = seconds
            tell(Reached(video.key, seconds))

    texts, report, began = dict[str, FileText](), BatchReport(), time.monotonic()
    for work in batch.work:
        video = work.video
        try:
            with vitals.doing(video.path):
                track = reader.read(video.path, partial(reached, video))
        except DecodeError as error:
            may_pass = isinstance(passing.judged(error, video.path), PassingError)
            report.give_up(video, str(error), may_pass)
        else:
            if video.is_unchanged():
                texts[content_key(video.sha256)] = FileText([track])
        reached(video, work.seconds)
        if work is batch.work[-1] or time.monotonic() - began >= extracting.COMMIT_SECONDS:
            save_texts(store, column, texts)
            tell(report)
            texts, report, began = {}, BatchReport(), time.monotonic()
