"""A score for each shot, and the best shots by it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from shotseek.indexes.ranking import best_checked, best_rows
from shotseek.pipeline.store.reading import offsets_of

Ranked = tuple[NDArray, NDArray]  # rows, and their true scores


@dataclass(frozen=True)
class Scores:
    """A score for each shot: estimates for all, and the true one for any."""

    at: Callable[[NDArray | None], NDArray]  # with None, of all
    estimated: bool  # else the estimates are true too

    @cached_property
    def all(self) -> NDArray:
        return self.at(None)

    def true(self, rows: NDArray) -> NDArray:
        return self.at(rows) if self.estimated else self.all[rows]

    def best(self, k: int, among: NDArray | None) -> Ranked:
        values = self.all if among is None else self.all[among]

        def rows(places: NDArray) -> NDArray:
            return places if among is None else among[places]

        if not len(values):
            return np.empty(0, np.intp), values
        if self.estimated:
            places, scores = best_checked(values, lambda places: self.at(rows(places)), k)
            return rows(places), scores
        return rows(places := best_rows(values, k)), values[places]


def mean_of(first: Scores, second: Scores, second_share: float = 0.5) -> Scores:
    def at(rows: NDArray | None) -> NDArray:
        return (1 - second_share) * first.at(rows) + second_share * second.at(rows)

    return Scores(at, first.estimated or second.estimated)


def maxima(values: NDArray, lengths: NDArray) -> NDArray:
    """Of runs that lie end to end, none empty."""
    return np.maximum.reduceat(values, offsets_of(lengths)[:-1])
