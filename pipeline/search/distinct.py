"""Fold copies and near-copies of a shot into the best of them."""

from collections.abc import Callable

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
SEEN_BEFORE_GROUPING = 1024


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


class Copies:
    """Each shot is compared with those that were met before it, and were no copies."""

    def __init__(
        self, table: ShotTable, index: ModelIndex, may_fold: Callable[[int, int], bool]
    ) -> None:
        """`may_fold` is asked about a row, and an earlier one that it looks like."""
        self._table, self._index, self._may_fold = table, index, may_fold
        self.of: dict[int, list[int]] = {}  # for each row that is kept, in order
        self.folded: list[int] = []
        self._kept = np.empty((0, index.dim), np.float32)

    def meet(self, rows: NDArray) -> None:
        new = rows[~np.isin(rows, [*self.of, *self.folded])]
        for start in range(0, len(new), FEWEST_SEEN):
            self._fold(new[start : start + FEWEST_SEEN])

    def _fold(self, rows: NDArray) -> None:
        vectors = self._index.embeddings(rows)
        above = np.concatenate([self._kept, vectors])
        their_rows = np.array([*self.of, *rows], np.intp)
        is_kept = np.arange(len(above)) < len(self._kept)
        for place, cosines in enumerate(vectors @ above.T, start=len(self._kept)):
            row, near = int(their_rows[place]), np.flatnonzero(is_kept & (cosines >= CUT_ALIKE))
            near = near[cosines[near] >= least_cosines(self._table, row, their_rows[near])]
            alike = their_rows[near[np.argsort(-cosines[near], kind="stable")]].tolist()
            first = next((n for n in alike if self._may_fold(row, n)), None)
            if first is None:
                self.of[row], is_kept[place] = [], True
            else:
                self.of[first].append(row)
                self.folded.append(row)
        self._kept = above[is_kept]


class Folding:
    """A longer list starts with the shorter one, since each shot only meets those above it."""

    def __init__(self, best: Callable[[int], Ranked], copies: Copies) -> None:
        self._best, self._copies = best, copies
        self._scores: dict[int, float] = {}  # of every row that was seen
        self._listed: list[int] = []
        self._asked = 0

    def best(self, k: int) -> Ranked:
        while self._has_more and self._asked < min(MOST_SEEN, max(FEWEST_SEEN, 2 * k)):
            self._see_more()
        while self._has_more and self._asked < MOST_SEEN and len(self._listed) < k:
            self._see_more()
        rows = np.array(self._listed[:k], np.intp)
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
        self._copies.meet(rows[new])
        self._listed += [row for row in rows[new].tolist() if row in self._copies.of]
