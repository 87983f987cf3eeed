"""The work to do: what the collection needs, less what the store holds, cut into batches."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from extractors.decoders.containers import stated_seconds
from extractors.errors import DecodeError
from pipeline.collections.collection import SourceVideo
from pipeline.stages.catalogue import Shots, known_shots
from pipeline.store.columns import THUMBNAILS, ColumnSpec
from pipeline.store.store import Store

# A batch is what an interruption costs: a few minutes of work, or one long video.
CPU_BATCH_SECONDS = 300
GPU_BATCH_SECONDS = 2 * 3600
BATCH_VIDEOS = 256  # each holds temporary files open


@dataclass(frozen=True)
class Work:
    video: SourceVideo
    shots: Shots | None  # None if they are yet to be found
    seconds: float
    held: dict[ColumnSpec, set[int]] = field(default_factory=dict)  # the shots that a column has


@dataclass(frozen=True)
class Batch:
    """Whole videos that lack the same columns."""

    columns: tuple[ColumnSpec, ...]
    work: tuple[Work, ...]

    @property
    def seconds(self) -> float:
        return sum(each.seconds for each in self.work)


def plan_batches(
    store: Store, videos: Sequence[SourceVideo], features: Sequence[ColumnSpec], on_gpu: bool
) -> list[Batch]:
    columns = (THUMBNAILS, *features)
    readers = [store.column(column) for column in columns]
    distinct = list({video.key: video for video in reversed(videos)}.values())[::-1]
    needs: dict[tuple[ColumnSpec, ...], list[Work]] = defaultdict(list)
    for video, shots in zip(distinct, known_shots(store, distinct), strict=True):
        if shots is None:
            needs[columns].append(Work(video, None, _seconds(video)))
            continue
        has = {reader.column: reader.has(shots.keys) for reader in readers}
        if held := {c: set(np.flatnonzero(h).tolist()) for c, h in has.items() if not h.all()}:
            needs[tuple(held)].append(Work(video, shots, max(end for _, end in shots.spans), held))
    limit = GPU_BATCH_SECONDS if on_gpu else CPU_BATCH_SECONDS
    return [Batch(lacked, part) for lacked, work in needs.items() for part in _split(work, limit)]


def _seconds(video: SourceVideo) -> float:
    try:
        return stated_seconds(video.path)
    except DecodeError:  # decoding will report it
        return 0.0


def _split(work: Sequence[Work], limit: float) -> Iterator[tuple[Work, ...]]:
    start, seconds = 0, 0.0
    for stop, each in enumerate(work, start=1):
        seconds += each.seconds
        if seconds >= limit or stop - start == BATCH_VIDEOS or stop == len(work):
            yield tuple(work[start:stop])
            start, seconds = stop, 0.0
