"""Bring one column of speech or of text on screen up to date, once the pictures are published."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import numpy as np

from shotseek.pipeline.common.progress import Progress, log
from shotseek.pipeline.common.reports import Problem
from shotseek.pipeline.indexing.stages.backlog import Amount, Backlog
from shotseek.pipeline.indexing.stages.crew import Crew, wait_for
from shotseek.pipeline.indexing.stages.failures import Failures
from shotseek.pipeline.indexing.work import Work
from shotseek.pipeline.indexing.worker.extracting import BatchReport
from shotseek.pipeline.sources.collection import SourceVideo
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.shot_table import ShotTable, content_key
from shotseek.pipeline.store.store import Store
from shotseek.pipeline.store.texts import SCREEN_TEXT, SPEECH, lacking
from shotseek.pipeline.store.video_texts import video_texts

WHAT = {SPEECH: "speech", SCREEN_TEXT: "text on screen"}


class Transcription:
    """Creating one only lists the work. `table` has the shots of the `videos`."""

    def __init__(
        self,
        store: Store,
        column: ColumnSpec,
        videos: Sequence[SourceVideo],
        table: ShotTable,
        retry_failed: bool,
    ) -> None:
        self.column, self._what = column, WHAT[column.name]
        self._failures = Failures(store, column.id)
        if retry_failed:
            self._failures.forget()
        self._lacking = _lacking(store, column, videos, table)
        self._failed = self._failures.among(work.video for work in self._lacking)
        distinct = {w.video.sha256: w for w in self._lacking if w.video.key not in self._failed}
        self.work = sorted(distinct.values(), key=lambda work: work.seconds)
        self.backlog = Backlog(lambda seconds: self._advance(seconds), self._record)
        self._advance: Callable[[float], None] = lambda seconds: None

    @property
    def problems(self) -> list[Problem]:
        return [
            Problem(video.id, f"{self._failed[video.key]}, so its {self._what} is not searched")
            for video in (work.video for work in self._lacking)
            if video.key in self._failed
        ]

    def _record(self, report: BatchReport) -> None:
        self._failed |= report.failed
        self._failures.note(report)

    def run(self, crew: Crew, meanwhile: Callable[[], None]) -> None:
        """`meanwhile` is called often, in this thread."""
        backlog = self.backlog
        backlog.add({(self.column,): list(self.work)}, Amount())
        backlog.close()
        log.info("Reading the %s of %d of the videos.", self._what, len(self.work))
        with (
            crew.at_work(backlog) as shift,
            Progress(f"Reading {self._what}", backlog.total.seconds, "video-s") as progress,
            ThreadPoolExecutor(len(shift.loops), "transcription") as pool,
        ):
            self._advance = progress.advance
            try:
                wait_for([pool.submit(copy_context().run, loop) for loop in shift.loops], meanwhile)
            finally:
                backlog.call_off()


def _lacking(
    store: Store, column: ColumnSpec, videos: Sequence[SourceVideo], table: ShotTable
) -> list[Work]:
    unread = set(lacking(store, column, (content_key(video.sha256) for video in videos)))
    sources = {video.id: video for video in videos}
    numbers = [n for n, v in enumerate(table.videos) if v.key in unread and v.id in sources]
    if column.name == SPEECH:
        texts = video_texts(store, [table.videos[number] for number in numbers])
        numbers = [number for number, text in zip(numbers, texts, strict=True) if text.wants_speech]
    seconds = np.zeros(len(table.videos))
    np.fmax.at(seconds, table.video_of, table.ends)
    return [Work(sources[table.videos[n].id], None, float(seconds[n])) for n in numbers]
