"""Fold copies and near-copies of a shot into the best of them."""

from collections.abc import Callable, Hashable

import numpy as np
from numpy.typing import NDArray

from shotseek.indexes.model_index import ModelIndex
from shotseek.pipeline.search.ranking import Ranked
from shotseek.pipeline.store.shot_table import ShotTable

# The least cosine of a copy to its original. A coarse proxy's is low, but it is cut alike. Within
# one video, a fixed camera gives high ones even to different events.
CUT_ALIKE, USUAL, APART = 0.90, 0.95, 0.975
SAME_SECONDS, NEXT_SECONDS = 0.1, 1.0
FEWEST_SEEN, MOST_SEEN = 256, 8192  # of the best shots; any after those are listed as they come


def least_cosines(table: ShotTable, row: int, others: NDArray) -> NDArray:
    start, end, starts, ends = (
        table.starts[row],
        table.ends[row],
        table.starts[others],
        table.ends[others],
    )
    in_other_video = np.where(abs(ends - starts - (end - start)) <= SAME_SECONDS, CUT_ALIKE, USUAL)
    in_same_video = np.where(np.maximum(starts - end, start - ends) <= NEXT_SECONDS, USUAL, APART)
    return np.where(table.video_of[others] == table.video_of[row], in_same_video, in_other_video)


class Folding:
    """A longer list starts with the shorter one, since each shot only meets those above it."""

    def __init__(
        self,
        best: Callable[[int], Ranked],
        table: ShotTable,
        index: ModelIndex,
        words_of: Callable[[int], Hashable],
    ) -> None:
        """Shots that look alike stay apart if the search found other words in them."""
        self._best, self._table, self._index, self._words_of = best, table, index, words_of
        self.copies: dict[int, list[int]] = {}  # for each row that is kept, in order
        self._scores: dict[int, float] = {}  # of every row that was seen
        self._kept = np.empty((0, index.dim), np.float32)
        self._asked = 0

    def best(self, k: int) -> Ranked:
        while self._has_more and self._asked < min(MOST_SEEN, max(FEWEST_SEEN, 2 * k)):
            self._see_more()
        while self._has_more and self._asked < MOST_SEEN and len(self.copies) < k:
            self._see_more()
        rows = np.array([*self.copies][:k], np.intp)
        scores = np.array([self._scores[row] for row in rows.tolist()], np.float32)
        if len(rows) == k or not self._has_more:
            return rows, scores
        later_rows, later_scores = self._best(self._asked + k - len(rows))
        new = ~np.isin(later_rows, [*self._scores])
        return np.append(rows, later_rows[new])[:k], np.append(scores, later_scores[new])[:k]

    @property
    def _has_more(self) -> bool:
        return len(self._scores) >= self._asked

    def _see_more(self) -> None:
        self._asked = max(FEWEST_SEEN, 2 * self._asked)
        rows, scores = self._best(self._asked)
        new = ~np.isin(rows, [*self._scores])
        self._scores |= zip(rows[new].tolist(), scores[new].tolist(), strict=True)
        for start in range(0, new.sum(), FEWEST_SEEN):
            self._fold(rows[new][start : start + FEWEST_SEEN])

    def _fold(self, rows: NDArray) -> None:
        vectors = self._index.embeddings(rows)
        above = np.concatenate([self._kept, vectors])
        their_rows = np.array([*self.copies, *rows], np.intp)
        is_kept = np.arange(len(above)) < len(self._kept)
        for place, cosines in enumerate(vectors @ above.T, start=len(self._kept)):
            row, near = int(their_rows[place]), np.flatnonzero(is_kept & (cosines >= CUT_ALIKE))
            near = near[cosines[near] >= least_cosines(self._table, row, their_rows[near])]
            alike = their_rows[near[np.argsort(-cosines[near], kind="stable")]].tolist()
            first = next((n for n in alike if self._words_of(n) == self._words_of(row)), None)
            if first is None:
                self.copies[row], is_kept[place] = [], True
            else:
                self.copies[first].append(row)
        self._kept = above[is_kept]
