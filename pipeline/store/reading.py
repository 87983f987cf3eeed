"""Look rows up by key across all of a column's segments."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from shotseek.pipeline.common.digests import Keys
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.segments import read_array


@dataclass(frozen=True)
class Ragged:
    """Entry i is `values[offsets[i]:offsets[i + 1]]`."""

    values: NDArray
    offsets: NDArray[np.int64]

    @staticmethod
    def joined(entries: Sequence[NDArray] | Sequence[list[int]]) -> "Ragged":
        return Ragged(np.concatenate(entries), offsets_of(np.array([*map(len, entries)])))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, entry: int) -> NDArray:
        return self.values[self.offsets[entry] : self.offsets[entry + 1]]

    def __iter__(self) -> Iterator[NDArray]:
        return (self[entry] for entry in range(len(self)))

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def take(self, entries: NDArray) -> "Ragged":
        starts = self.offsets[entries]
        lengths = self.offsets[entries + 1] - starts
        return Ragged(self.values[runs(starts, lengths)], offsets_of(lengths))


def offsets_of(lengths: NDArray) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def runs(starts: NDArray, lengths: NDArray) -> NDArray[np.int64]:
    """`range(start, start + length)` for each pair, one after another."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def find_keys(ordered: Keys, keys: Keys) -> NDArray[np.intp]:
    """Each key's place among the sorted ones, or -1."""
    if not len(ordered):
        return np.full(len(keys), -1)
    at = np.searchsorted(ordered, keys).clip(max=len(ordered) - 1)
    return np.where(ordered[at] == keys, at, -1)


class SegmentReader:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.keys, self.offsets = read_array(folder, "keys"), read_array(folder, "offsets")

    def ids(self) -> NDArray:
        return read_array(self.folder, "ids")

    def rows(self, rows: slice | NDArray) -> NDArray:
        return read_array(self.folder, "values", rows)

    def blocks(self, start: int, stop: int, most_rows: int) -> Iterator[NDArray]:
        for first in range(start, stop, most_rows):
            yield self.rows(slice(first, min(first + most_rows, stop)))


# A folder's name is never used twice. A Ray worker opens the store anew for each batch.
open_segment = lru_cache(maxsize=1 << 15)(SegmentReader)


class ColumnReader:
    """Where two segments hold a key, the one committed first counts."""

    def __init__(self, column: ColumnSpec, segments: Sequence[SegmentReader]) -> None:
        self.column, self.segments = column, segments
        keys, places = [np.empty(0, np.uint64)], [np.empty((0, 3), np.int64)]
        for number, segment in enumerate(segments):
            keys.append(segment.keys)
            numbers, offsets = np.full(len(segment.keys), number), segment.offsets
            places.append(np.stack([numbers, offsets[:-1], np.diff(offsets)], axis=1))
        self._keys, self._first = np.unique(np.concatenate(keys), return_index=True)
        # Segment, first row and length of each key. A last place with no rows is for absent keys.
        self._places = np.concatenate([np.concatenate(places)[self._first], [[-1, 0, 0]]])

    def __len__(self) -> int:
        return len(self._keys)

    def _find(self, keys: Keys) -> NDArray[np.intp]:
        return find_keys(self._keys, keys)

    def has(self, keys: Keys) -> NDArray[np.bool_]:
        return self._find(keys) >= 0

    def lengths(self, keys: Keys) -> NDArray[np.int64]:
        return self._places[self._find(keys), 2]

    def with_parts(self, keys: Keys, wholes: Keys, shares: NDArray) -> "ColumnReader":
        """For looking up rows, with further keys. Each has those of a whole between two shares."""
        segments, starts, lengths = self._places[self._find(wholes)].T
        first, stop = np.rint(shares * lengths).astype(np.int64)
        first = first.clip(max=lengths - 1)
        places = np.stack([segments, starts + first, (stop - first).clip(min=1)], axis=1)
        view, held = copy.copy(self), lengths > 0
        view._keys, order = np.unique(np.append(self._keys, keys[held]), return_index=True)
        all_places = np.concatenate([self._places[:-1], places[held]])
        view._places = np.concatenate([all_places[order], self._places[-1:]])
        return view

    def entries(self) -> tuple[Keys, list[str]]:
        """Every key with the id it was written under, in the order written."""
        ids = [id_ for segment in self.segments for id_ in segment.ids().tolist()]
        order = np.argsort(self._first)
        return self._keys[order], [ids[at] for at in self._first[order]]

    def entries_that_count(self) -> list[NDArray[np.bool_]]:
        """For each segment, which of its entries no earlier one has the key of."""
        ends = np.cumsum([len(segment.keys) for segment in self.segments])
        counts = np.zeros(ends[-1], bool)
        counts[self._first] = True
        return np.split(counts, ends[:-1])

    def stream(self, key: Keys, most_rows: int) -> Iterator[NDArray]:
        """The rows of a single key, a block at a time."""
        [[segment, start, length]] = self._places[self._find(key)].tolist()
        return self.segments[segment].blocks(start, start + length, most_rows)

    def read(self, keys: Keys) -> Ragged:
        """An absent key has no rows."""
        segments, starts, lengths = self._places[self._find(keys)].T
        offsets = offsets_of(lengths)
        values = np.empty((offsets[-1], self.column.width), self.column.dtype)
        for segment in np.unique(segments[lengths > 0]):
            here = segments == segment
            to, shifts = offsets[:-1][here], starts[here] - offsets[:-1][here]
            start, stop = to[0], to[-1] + lengths[here][-1]
            if stop - start == lengths[here].sum() and (shifts == shifts[0]).all():
                # The usual case: they are wanted together, in the order that they are stored in.
                stored = slice(start + shifts[0], stop + shifts[0])
                values[start:stop] = self.segments[segment].rows(stored)
                continue
            rows = runs(starts[here], lengths[here])
            first, last = rows.min(), rows.max()
            if last - first < 4 * len(rows):  # a slice is much quicker than picking rows
                found = self.segments[segment].rows(slice(first, last + 1))[rows - first]
            else:
                found = self.segments[segment].rows(rows)
            values[runs(to, lengths[here])] = found
        return Ragged(values, offsets)


def blocks_of(rows: NDArray, most_rows: int, most_entries: int) -> Iterator[slice]:
    """Cut entries of `rows` rows each into slices that are safe to read at once."""
    offsets, start = offsets_of(rows), 0
    while start < len(rows):
        fitting = int(np.searchsorted(offsets, offsets[start] + most_rows, side="right")) - 1
        stop = min(max(fitting, start + 1), start + most_entries)
        yield slice(start, stop)
        start = stop
