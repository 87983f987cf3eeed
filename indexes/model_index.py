"""All that is searched of one model: a base, and what was added since the base was built.

A slot is a place in the base, or in the addition that follows it. Removed rows leave theirs unused.
"""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from shotseek.indexes.background import SAMPLE_ROWS
from shotseek.indexes.concepts import ConceptMatrix
from shotseek.indexes.embeddings import EmbeddingIndex
from shotseek.indexes.fusion import Signal
from shotseek.indexes.sketches import Sketch

# In the base's folder and in the addition's:
EMBEDDINGS, CONCEPTS, SKETCH = "embeddings.faiss", "concepts", "sketch"
FIGURES = "figures.npy"  # a few numbers for each row that follow from its embedding, if any
# In the base's only:
SKETCHER, KEYS, ADDED, SLOTS, ABSENT = "sketcher", "keys.npy", "added", "slots.npy", "absent.npy"


class ModelIndex:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._parts = [folder, folder / ADDED] if (folder / ADDED).exists() else [folder]
        self._slots = np.load(folder / SLOTS) if (folder / SLOTS).exists() else None
        self._absent = np.load(folder / ABSENT)

    @cached_property
    def _embeddings(self) -> list[EmbeddingIndex]:
        return [EmbeddingIndex(part / EMBEDDINGS) for part in self._parts]

    @cached_property
    def _concepts(self) -> list[ConceptMatrix]:
        return [ConceptMatrix(part / CONCEPTS) for part in self._parts]

    @cached_property
    def _sketch(self) -> Sketch | None:
        if not (self._folder / SKETCHER).exists():
            return None
        return Sketch(self._folder / SKETCHER, [part / SKETCH for part in self._parts])

    def _by_row(self, *parts: NDArray) -> NDArray:
        by_slot = np.concatenate(parts) if len(parts) > 1 else parts[0]
        return by_slot if self._slots is None else by_slot.take(self._slots, mode="clip")

    def _places(self, rows: NDArray) -> list[tuple[NDArray, NDArray]]:
        """For each part, which of the rows it has, and where."""
        slots = rows if self._slots is None else self._slots[rows]
        base = self._concepts[0].shape[0]
        in_base = slots < base
        return [(in_base, slots[in_base]), (~in_base, slots[~in_base] - base)][: len(self._parts)]

    @property
    def dim(self) -> int:
        return self._embeddings[0].dim

    @cached_property
    def figures(self) -> list[NDArray[np.float32]]:
        """Each has a value for every row."""
        by_part = (np.load(part / FIGURES) for part in self._parts)
        return [self._by_row(*parts) for parts in zip(*by_part, strict=True)]

    def embeddings(self, rows: NDArray) -> NDArray[np.float32]:
        """Zeros for a row that has none."""
        found = np.empty((len(rows), self.dim), np.float32)
        for part, (has, slots) in zip(self._embeddings, self._places(rows), strict=True):
            found[has] = part.vectors(slots)
        found[np.isin(rows, self._absent)] = 0
        return found

    def embedding(self, row: int) -> NDArray[np.float32] | None:
        return None if row in self._absent else self.embeddings(np.array([row]))[0]

    def sample(self) -> NDArray[np.float32]:
        """Embeddings from all over the index."""
        count = len(self._embeddings[0] if self._slots is None else self._slots)
        present = np.delete(np.arange(count), self._absent)
        return self.embeddings(present[:: -(-len(present) // SAMPLE_ROWS)])

    def cosines_at(self, query: NDArray, rows: NDArray) -> NDArray[np.float32]:
        found = np.empty(len(rows), np.float32)
        for part, (has, slots) in zip(self._embeddings, self._places(rows), strict=True):
            found[has] = part.scores_at(query, slots)
        return found

    def cosines(self, query: NDArray, exact: bool = False, less: NDArray | None = None) -> Signal:
        """`less` is taken off each row's. A row with no embedding ties with the worst."""

        def true(rows: NDArray) -> NDArray:
            cosines = self.cosines_at(query, rows)
            return cosines if less is None else cosines - less[rows]

        sketch = None if exact else self._sketch
        scanned = (
            [sketch.estimate(query)] if sketch else (p.scores(query) for p in self._embeddings)
        )
        values = self._by_row(*scanned)
        if less is not None:
            values -= less
        if not 0 < len(self._absent) < len(values):
            return Signal.of(values, true if sketch else None)
        present = np.delete(np.arange(len(values)), self._absent)
        rest = Signal.of(values[present], (lambda at: true(present[at])) if sketch else None)
        values[self._absent] = low = np.float32(rest.low)

        def true_or_low(rows: NDArray) -> NDArray:
            return np.where(np.isin(rows, self._absent), low, true(rows))

        return Signal(values, rest.low, rest.high, true_or_low if sketch else None)

    def concept_scores(self, weights: Mapping[int, float]) -> NDArray[np.float32]:
        """Every row's dot product with the query's concept weights."""
        return self._by_row(*(part.scores(weights) for part in self._concepts))

    def concept_cells(self, concept: int, rows: NDArray) -> NDArray[np.float32]:
        found = np.empty(len(rows), np.float32)
        for part, (has, slots) in zip(self._concepts, self._places(rows), strict=True):
            found[has] = part.cells(concept, slots)
        return found

    def concept_column(self, concept: int) -> tuple[NDArray, NDArray]:
        """The rows that have the concept, in rising order, and its score in each."""
        if self._slots is None:
            return self._concepts[0].column(concept)
        by_part, scores = zip(*(part.column(concept) for part in self._concepts), strict=True)
        slots = np.concatenate([*map(np.add, by_part, (0, self._concepts[0].shape[0]))])
        by_slot, bounds = self._rows_of_slots
        ends, counts = bounds[slots + 1], bounds[slots + 1] - bounds[slots]
        rows = by_slot[np.repeat(ends - counts.cumsum(), counts) + np.arange(counts.sum())]
        order = np.argsort(rows, kind="stable")
        return rows[order], np.concatenate(scores).repeat(counts)[order]

    @cached_property
    def _rows_of_slots(self) -> tuple[NDArray, NDArray]:
        """The rows by slot, and where each slot's start. It has none, one, or several copies."""
        assert self._slots is not None
        counts = np.bincount(self._slots, minlength=sum(each.shape[0] for each in self._concepts))
        return np.argsort(self._slots), np.concatenate([[0], counts.cumsum()])
