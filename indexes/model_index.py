"""All that is searched of one model: a base, and what was added since the base was built.

A slot is a place in the base, or in the addition that follows it. Removed rows leave theirs unused.
"""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from shotseek.indexes.concepts import ConceptMatrix
from shotseek.indexes.embeddings import EmbeddingIndex
from shotseek.indexes.fusion import Signal
from shotseek.indexes.sketches import Sketch

# In the base's folder and in the addition's:
EMBEDDINGS, CONCEPTS, SKETCH = "embeddings.faiss", "concepts", "sketch"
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

    def embedding(self, row: int) -> NDArray[np.float32] | None:
        if row in self._absent:
            return None
        parts = zip(self._embeddings, self._places(np.array([row])), strict=True)
        return next(part.vectors(slots)[0] for part, (_, slots) in parts if len(slots))

    def cosines_at(self, query: NDArray, rows: NDArray) -> NDArray[np.float32]:
        found = np.empty(len(rows), np.float32)
        for part, (has, slots) in zip(self._embeddings, self._places(rows), strict=True):
            found[has] = part.scores_at(query, slots)
        return found

    def cosines(self, query: NDArray, exact: bool = False) -> Signal:
        """A row with no embedding ties with the worst."""
        if exact or not self._sketch:
            values = self._by_row(*(part.scores(query) for part in self._embeddings))
            if 0 < len(self._absent) < len(values):
                values[self._absent] = np.delete(values, self._absent).min()
            return Signal.of(values)
        values = self._by_row(self._sketch.estimate(query))
        if not 0 < len(self._absent) < len(values):
            return Signal.of(values, lambda rows: self.cosines_at(query, rows))
        present = np.delete(np.arange(len(values)), self._absent)
        rest = Signal.of(values[present], lambda at: self.cosines_at(query, present[at]))
        values[self._absent] = low = np.float32(rest.low)

        def true(rows: NDArray) -> NDArray:
            return np.where(np.isin(rows, self._absent), low, self.cosines_at(query, rows))

        return Signal(values, rest.low, rest.high, true)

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
