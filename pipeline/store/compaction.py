"""Merge small segments, and leave out rows that nothing needs."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from shotseek.pipeline.store.reading import SegmentReader
from shotseek.pipeline.store.seals import check_hashes, sealed_bytes
from shotseek.pipeline.store.segments import Segment
from shotseek.pipeline.store.store import Store

SMALL_BYTES = 128 << 20
MERGED_BYTES = 1 << 30  # also the spare disk that compaction needs
BLOCK_BYTES = 16 << 20

# Which of a segment's entries are still needed.
Needed = Callable[[Segment], NDArray[np.bool_]]
# Segments of one column, and which entries of each are to be kept.
Merge = dict[Segment, NDArray[np.bool_]]


def due_merges(store: Store, most_small: int, needed: Needed | None = None) -> Iterator[Merge]:
    """Those that leave a column `most_small` small segments at most."""
    for column, segments in [(c, [*each]) for c, each in store.history.segments.items()]:
        sizes = {segment: sealed_bytes(store.path / segment.path) for segment in segments}
        small = {segment for segment in segments if sizes[segment] < SMALL_BYTES}
        chosen = small if len(small) > most_small else set()
        if not (chosen or needed):
            continue
        kept = dict(zip(segments, store.column(column).entries_that_count(), strict=True))
        if needed:
            kept = {segment: kept[segment] & needed(segment) for segment in segments}
            chosen |= {segment for segment in segments if not kept[segment].all()}
        for group in _groups([each for each in segments if each in chosen], sizes):
            if len(group) > 1 or not kept[group[0]].all():
                yield {segment: kept[segment] for segment in group}


def _groups(segments: Sequence[Segment], sizes: dict[Segment, int]) -> list[list[Segment]]:
    groups: list[list[Segment]] = []
    room = -1
    for segment in segments:
        if sizes[segment] > room:
            groups.append([])
            room = MERGED_BYTES
        groups[-1].append(segment)
        room -= sizes[segment]
    return groups


def merge(store: Store, kept: Merge) -> None:
    """The caller has the store's turn."""
    column = next(iter(kept)).column
    block_rows = max(1, BLOCK_BYTES // (column.width * np.dtype(column.dtype).itemsize))
    with store.writing([column], replacing=list(kept)) as writers:
        for segment, keep in kept.items():
            if keep.any():
                source = store.segment(segment)
                check_hashes(source.folder)  # or damage would get a new, true seal
                ids, lengths = source.ids()[keep].tolist(), np.diff(source.offsets)[keep]
                blocks = _kept_rows(source, keep, block_rows)
                writers[column].add(source.keys[keep], ids, lengths, blocks)


def _kept_rows(source: SegmentReader, keep: NDArray, block_rows: int) -> Iterator[NDArray]:
    edges = np.flatnonzero(np.diff(keep, prepend=False, append=False))
    for start, stop in source.offsets[edges].reshape(-1, 2).tolist():
        yield from source.blocks(start, stop, block_rows)
