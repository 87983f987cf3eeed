"""Decode videos and commit their features, thumbnails and newly found shots.

The parent imports this too, so nothing at its top may import torch.
"""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from shotseek.extractors.backbones.catalogue import Backbone
from shotseek.extractors.errors import DecodeError, PassingError
from shotseek.pipeline.common.digests import keys_of
from shotseek.pipeline.indexing.spans import detected_spans, spans_column
from shotseek.pipeline.indexing.work import Batch, VideoShots, Work
from shotseek.pipeline.indexing.worker.engines import Setup, engine_for
from shotseek.pipeline.sources.collection import SourceVideo
from shotseek.pipeline.store.columns import SPANS, THUMBNAILS, ColumnSpec
from shotseek.pipeline.store.segments import SegmentWriter
from shotseek.pipeline.store.store import Store

if TYPE_CHECKING:
    from shotseek.extractors.output import Output
    from shotseek.extractors.video import Job

COMMIT_SECONDS = 30.0  # the finished work that a kill can cost


@dataclass
class BatchReport:
    failed: dict[str, str] = field(default_factory=dict)  # reasons, by video key
    passing: set[str] = field(default_factory=set)  # of those, the ones to try again next time
    changed: set[str] = field(default_factory=set)  # keys of videos that wait for the next run
    decoded_by: Counter[str] = field(default_factory=Counter)
    seconds: dict[str, float] = field(default_factory=dict)

    def add(self, other: "BatchReport") -> None:
        self.failed |= other.failed
        self.passing |= other.passing
        self.changed |= other.changed
        self.decoded_by += other.decoded_by
        for name, seconds in other.seconds.items():
            self.seconds[name] = self.seconds.get(name, 0.0) + seconds

    def give_up(self, video: SourceVideo, reason: str, passing: bool) -> None:
        """A failure says nothing about a file that is no longer the one that was hashed."""
        if video.has_changed():
            self.changed.add(video.key)
        else:
            self.failed[video.key] = reason
            self.passing |= {video.key} if passing or not video.is_unchanged() else set()

    def gave_up(self, video: SourceVideo) -> bool:
        return video.key in self.failed or video.key in self.changed


class Reached(NamedTuple):
    key: str  # of a video
    seconds: float  # of it decoded so far


News = Reached | BatchReport  # a report covers what was settled since the last


def extract(store_path: Path, batch: Batch, setup: Setup, tell: Callable[[News], None]) -> None:
    store, engine = Store(store_path), engine_for(setup)
    told = [0.0] * len(batch.work)

    def progress(index: int, seconds: float) -> None:
        if seconds >= told[index] + 1:
            told[index] = seconds
            tell(Reached(batch.work[index].video.key, seconds))

    with store.draft() as scratch, ExitStack() as uncommitted:
        results = _Results(store, batch, uncommitted, tell)
        jobs = [job_for(work) for work in batch.work]
        run = engine.run(jobs, batch.backbones, scratch, progress, results.commit_if_due)
        with closing(run):
            for each in run:
                work = batch.work[each.index]
                progress(each.index, work.seconds)
                results.add(work, each.outcome)
        results.commit()
    tell(BatchReport(seconds=dict(engine.seconds)))


def rehearse(backbones: Sequence[Backbone], setup: Setup) -> None:
    """If this ends the worker, no video is to blame."""
    for backbone in backbones:
        engine_for(setup).rehearse(backbone)


def job_for(work: Work) -> "Job":
    from shotseek.extractors.video import Job

    skip = {column.name: shots for column, shots in work.held.items()}
    shots = work.shots.spans if work.shots else work.video.shots
    return Job(work.video.path, shots, skip, were_detected=work.video.shots == "detect")


class _Results:
    """Writes finished videos, commits them by the clock, and only then tells of them."""

    def __init__(
        self, store: Store, batch: Batch, uncommitted: ExitStack, tell: Callable[[News], None]
    ) -> None:
        self._store, self._uncommitted, self._tell = store, uncommitted, tell
        self._columns = batch.columns
        self._backbones = {backbone.name: backbone for backbone in batch.backbones}
        self._begin()

    def _begin(self) -> None:
        self._began = time.monotonic()
        self._report = BatchReport()
        self._damage: dict[str, str] = {}
        self._writers: dict[ColumnSpec, SegmentWriter] = {}

    def add(self, work: Work, outcome: "Output | DecodeError") -> None:
        if isinstance(outcome, DecodeError):
            self._report.give_up(work.video, str(outcome), isinstance(outcome, PassingError))
            return
        with closing(outcome):
            if not work.video.is_unchanged():
                self._report.changed.add(work.video.key)
                return
            self._write(work, outcome)
        self._report.decoded_by[outcome.decoded_by] += 1
        if outcome.damage:
            self._damage[work.video.key] = outcome.damage

    def commit_if_due(self) -> None:
        if self._writers and time.monotonic() - self._began >= COMMIT_SECONDS:
            self.commit()

    def commit(self) -> None:
        self._uncommitted.close()
        self._tell(self._report)
        self._begin()

    def _write(self, work: Work, output: "Output") -> None:
        if not self._writers:
            writing = self._store.writing([SPANS, detected_spans(), *self._columns], self._damage)
            self._writers = self._uncommitted.enter_context(writing)
        video, shots, spans, writers = work.video, work.shots, output.spans, self._writers
        if shots is None:
            shots = VideoShots(spans, video.shot_ids(len(spans)), video.content_keys(spans))
            found = writers[spans_column(video)]
            found.add(keys_of([video.key]), [video.id], [len(spans)], [np.array(spans)])
        for column in self._columns:
            new = [shot for shot in range(len(spans)) if shot not in work.held.get(column, ())]
            if column == THUMBNAILS:
                rows = output.thumbnails(new)
            else:
                rows = output.features(self._backbones[column.name], new)
            writers[column].add(shots.keys[new], [shots.ids[shot] for shot in new], *rows)
