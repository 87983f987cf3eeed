"""A sparse shots x concepts matrix, kept by concept so that a query reads only those it names."""

import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shotseek.indexes.arrays import new_array, save_array


class Cells(NamedTuple):
    """Some of the matrix's cells that are not zero, in rising order of row."""

    rows: NDArray
    concepts: NDArray
    scores: NDArray


def build_concept_matrix(
    folder: Path, shape: tuple[int, int], blocks: Callable[[], Iterable[Cells]]
) -> None:
    """Reads `blocks()` twice, to count and then to place, so the matrix need not fit in memory."""
    concept_count = shape[1]
    counts = np.zeros(concept_count, np.int64)
    for block in blocks():
        counts += np.bincount(block.concepts, minlength=concept_count)
    offsets = np.concatenate([[0], counts.cumsum()])
    folder.mkdir()
    (folder / "shape.json").write_text(json.dumps(shape))
    save_array(folder / "offsets.npy", offsets)
    rows = new_array(folder / "rows.npy", np.uint32, int(offsets[-1]))
    scores = new_array(folder / "scores.npy", np.float16, int(offsets[-1]))
    next_free = offsets[:-1].copy()
    for block in blocks():
        # NumPy sorts 16-bit numbers by radix, in linear time.
        order = np.argsort(block.concepts.astype(np.min_scalar_type(concept_count)), kind="stable")
        counts = np.bincount(block.concepts, minlength=concept_count)
        next_free += counts
        places = np.repeat(next_free - counts.cumsum(), counts) + np.arange(len(order))
        rows[places], scores[places] = block.rows[order], block.scores[order]
    rows.flush()
    scores.flush()


class ConceptMatrix:
    def __init__(self, folder: Path) -> None:
        self.shape = tuple(json.loads((folder / "shape.json").read_bytes()))
        self._offsets, self._rows, self._scores = (
            np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
            for name in ("offsets", "rows", "scores")
        )

    def column(self, concept: int) -> tuple[NDArray, NDArray]:
        """The rows that have the concept, in rising order, and its score in each."""
        cells = slice(*self._offsets[concept : concept + 2])
        return self._rows[cells], self._scores[cells]

    def cells(self, concept: int, rows: NDArray) -> NDArray[np.float32]:
        having, scores = self.column(concept)
        if not len(having):
            return np.zeros(len(rows), np.float32)
        at = np.searchsorted(having, rows.astype(having.dtype)).clip(max=len(having) - 1)
        return np.where(having[at] == rows, scores[at], 0).astype(np.float32)

    def scores(self, weights: Mapping[int, float]) -> NDArray[np.float32]:
        """Every row's dot product with the query's concept weights."""
        total = np.zeros(self.shape[0], np.float32)
        for concept, weight in weights.items():
            rows, scores = self.column(concept)
            np.add.at(total, rows.astype(np.intp), weight * scores.astype(np.float32))
        return total
