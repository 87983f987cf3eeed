"""The work to do: what the collection needs, less what the store holds, cut into batches."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from shotseek.extractors.backbones.catalogue import Backbone
from shotseek.pipeline.indexing.stages.catalogue import known_shots
from shotseek.pipeline.indexing.work import Batch, Work
from shotseek.pipeline.indexing.worker.headers import read_lengths
from shotseek.pipeline.sources.collection import SourceVideo
from shotseek.pipeline.store.columns import THUMBNAILS, ColumnSpec
from shotseek.pipeline.store.features import backbone_of
from shotseek.pipeline.store.shot_table import content_key
from shotseek.pipeline.store.store import Store
from shotseek.pipeline.store.texts import lacking

# A batch is what a worker is handed at once. It is a share of the video that is left, so batches
# shrink towards the end and many workers finish together. These are the least seconds of video.
CPU_BATCH_SECONDS = 300
GPU_BATCH_SECONDS = 1800
LARGEST_TO_LEAST = 16
SHARES = 32
BATCH_VIDEOS = 256  # each holds temporary files open


Needs = dict[tuple[ColumnSpec, ...], list[Work]]  # by the columns that the videos lack


def plan_batches(
    store: Store, videos: Sequence[SourceVideo], features: Sequence[ColumnSpec], on_gpu: bool
) -> list[Batch]:
    """All of the work at once."""
    needs = with_lengths(find_needs(store, videos, features))
    return [
        batch_of(columns, part)
        for columns, work in needs.items()
        for part in split(work, least_seconds(on_gpu))
    ]


def find_needs(
    store: Store, videos: Sequence[SourceVideo], features: Sequence[ColumnSpec]
) -> Needs:
    """Reads no video. Of files with the same content, the first stands for all."""
    distinct: dict[str, SourceVideo] = {}
    for video in videos:
        distinct.setdefault(video.key, video)
    needs: Needs = defaultdict(list)
    for columns, work in _lacking(store, list(distinct.values()), (THUMBNAILS, *features)):
        needs[columns].append(work)
    return needs


def videos_of(needs: Needs) -> list[SourceVideo]:
    return [each.video for work in needs.values() for each in work]


def with_lengths(needs: Needs) -> Needs:
    """Where the shots are yet to be found, the header tells how long the video is."""
    stated = read_lengths([w.video.path for work in needs.values() for w in work if not w.shots])
    return {
        columns: [replace(each, seconds=stated.get(each.video.path, each.seconds)) for each in work]
        for columns, work in needs.items()
    }


def backbones_of(columns: Sequence[ColumnSpec]) -> tuple[Backbone, ...]:
    return tuple(backbone_of(column) for column in columns if column.kind == "features")


def batch_of(columns: tuple[ColumnSpec, ...], work: tuple[Work, ...]) -> Batch:
    return Batch(columns, work, backbones_of(columns))


def least_seconds(on_gpu: bool) -> float:
    return GPU_BATCH_SECONDS if on_gpu else CPU_BATCH_SECONDS


def still_to_do(store: Store, batch: Batch) -> Batch:
    """The batch less what has been committed since it was planned."""
    if batch.is_text:
        by_key = {content_key(work.video.sha256): work for work in batch.work}
        return replace(
            batch, work=tuple(by_key[k] for k in lacking(store, batch.columns[0], by_key))
        )
    seconds = {work.video.key: work.seconds for work in batch.work}
    left = []
    for columns, work in _lacking(store, [work.video for work in batch.work], batch.columns):
        shots = range(len(work.shots.ids) if work.shots else 0)
        complete = {column: set(shots) for column in batch.columns if column not in columns}
        left.append(replace(work, seconds=seconds[work.video.key], held=work.held | complete))
    return replace(batch, work=tuple(left))


def _lacking(
    store: Store, videos: Sequence[SourceVideo], columns: tuple[ColumnSpec, ...]
) -> Iterator[tuple[tuple[ColumnSpec, ...], Work]]:
    """Each video that lacks any of the columns, with those that it lacks."""
    reader = cache(store.column)
    for video, shots in zip(videos, known_shots(store, videos), strict=True):
        if shots is None:
            yield columns, Work(video, None, 0.0)
            continue
        has = {column: reader(column).has(shots.keys) for column in columns}
        if held := {c: set(np.flatnonzero(h).tolist()) for c, h in has.items() if not h.all()}:
            yield tuple(held), Work(video, shots, max(end for _, end in shots.spans), held)


def split(work: Sequence[Work], least: float, later: float = 0) -> Iterator[tuple[Work, ...]]:
    """`later` is the seconds of video that will come after this work."""
    start, seconds, left = 0, 0.0, later + sum(each.seconds for each in work)
    for stop, each in enumerate(work, start=1):
        seconds += each.seconds
        limit = min(max(left / SHARES, least), LARGEST_TO_LEAST * least)
        if seconds >= limit or stop - start == BATCH_VIDEOS or stop == len(work):
            yield tuple(work[start:stop])
            start, seconds, left = stop, 0.0, left - seconds
