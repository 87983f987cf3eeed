"""Extract one batch of videos, in the supervised worker or in this process."""

import socket
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from shotseek.extractors.decoders.passing import read_through
from shotseek.pipeline.common.errors import ModelError
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.indexing.stages.backlog import Advance
from shotseek.pipeline.indexing.stages.plan import still_to_do
from shotseek.pipeline.indexing.work import Batch
from shotseek.pipeline.indexing.worker import engines, supervisor
from shotseek.pipeline.indexing.worker.engines import Setup
from shotseek.pipeline.indexing.worker.extracting import (
    BatchReport,
    News,
    Reached,
    extract,
    rehearse,
)
from shotseek.pipeline.indexing.worker.retrying import try_each, until_done
from shotseek.pipeline.indexing.worker.text_readers import read_text
from shotseek.pipeline.store.features import weights_sha256
from shotseek.pipeline.store.store import Store

__all__ = ["BatchReport", "extract_batch", "extract_here", "release_networks"]


def extract_batch(
    store: Store, batch: Batch, machine: Machine, advance: Advance | None = None
) -> BatchReport:
    """Does what the store still lacks of the batch. A video that hangs or crashes fails alone."""
    tally = _Tally(batch, advance)
    by_path = {work.video.path: work for work in batch.work}

    def attempt(paths: Sequence[Path], on_trial: bool) -> None:
        work = [by_path[path] for path in paths if not tally.report.gave_up(by_path[path].video)]
        if (left := still_to_do(store, replace(batch, work=tuple(work)))).work:
            setup = _setup(batch, machine)
            if on_trial:
                supervisor.call(rehearse, batch.backbones, setup)
            # Their runtimes each bring their own threads, which must not meet torch's.
            with supervisor.apart() if batch.is_text else nullcontext():
                supervisor.call(_work(batch), store.path, left, setup, hear=tally.hear)

    for path, lost in until_done(list(by_path), attempt).items():
        # A disk that does not answer hangs the decoder too, and then cannot be read through.
        passing = lost.fate == supervisor.KILLED or not try_each(read_through, {path: (path,)})
        reason = f"cannot be decoded: the decoder {lost.fate}"
        tally.report.give_up(by_path[path].video, reason, passing)
    return tally.finish()


def extract_here(
    store: Store, batch: Batch, machine: Machine, advance: Advance | None = None
) -> BatchReport:
    """The same with no worker, so a decoder's hang or crash is this process's."""
    tally = _Tally(batch, advance)
    if (left := still_to_do(store, batch)).work:
        _work(batch)(store.path, left, _setup(batch, machine), tally.hear)
    return tally.finish()


def _work(batch: Batch) -> Callable[[Path, Batch, Setup, Callable[[News], None]], None]:
    return read_text if batch.is_text else extract


def _setup(batch: Batch, machine: Machine) -> Setup:
    """Another node may hold other weights under the same name, which must not share a column."""
    setup = Setup.find(batch.backbones, machine)
    for column in batch.columns:
        path = setup.weights.get(column.name)
        if path and weights_sha256(path) != column.recipe["weights_sha256"]:
            raise ModelError(
                f"{path} on {socket.gethostname()} is not the weights that this run began with."
            )
    return setup


def release_networks() -> None:
    engines.release()
    supervisor.call_if_running(engines.release)


class _Tally:
    """Adds up the news of all attempts at a batch. No second of video counts twice."""

    def __init__(self, batch: Batch, advance: Advance | None) -> None:
        self.report = BatchReport()
        self._advance = advance
        self._seconds = {work.video.key: work.seconds for work in batch.work}
        self._reached: dict[str, float] = defaultdict(float)

    def hear(self, news: News) -> None:
        if isinstance(news, BatchReport):
            self.report.add(news)
            return
        step = min(news.seconds, self._seconds[news.key]) - self._reached[news.key]
        if self._advance and step > 0:
            self._reached[news.key] += step
            self._advance(step)

    def finish(self) -> BatchReport:
        for key, seconds in self._seconds.items():
            self.hear(Reached(key, seconds))
        return self.report
