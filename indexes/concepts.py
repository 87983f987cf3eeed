"""A sparse shots x concepts matrix, kept by concept so that a query reads only those it names."""

import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.format import open_memmap
from numpy.typing import NDArray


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
    np.save(folder / "offsets.npy", offsets)
    rows = open_memmap(folder / "rows.npy", "w+", np.uint32, (int(offsets[-1]),))
    scores = open_memmap(folder / "scores.npy", "w+", np.float16, (int(offsets[-1]),))
    next_free = offsets[:-1].copy()
    for block in blocks():
        order = np.argsort(block.concepts, kind="stable")
        concepts = block.concepts[order]
        rank_in_concept = np.arange(len(order)) - np.searchsorted(concepts, concepts)
        places = next_free[concepts] + rank_in_concept
        rows[places], scores[places] = block.rows[order], block.scores[order]
        next_free += np.bincount(concepts, minlength=concept_count)
    rows.flush()
    scores.flush()


class ConceptMatrix:
    def __init__(self, folder: Path) -> None:
        self.shape = tuple(json.loads((folder / "shape.json").read_bytes()))
        self._offsets, self._rows, self._scores = (
            np.load(folder / f"{name}.npy", mmap_mode="r") for name in ("offsets", "rows", "scores")
        )

    def scores(self, weights: Mapping[int, float]) -> NDArray[np.float32]:
        """Every row's dot product with the query's concept weights."""
        total = np.zeros(self.shape[0], np.float32)
        for concept, weight in weights.items():
            cells = slice(*self._offsets[concept : concept + 2])
            total[self._rows[cells]] += weight * self._scores[cells].astype(np.float32)
        return total
