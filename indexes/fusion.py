"""Combine scores, each normalised over a whole collection."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shotseek.indexes.ranking import TrueScores, best_checked


def normalise(scores: NDArray) -> NDArray:
    """Min-max along the last axis. A constant score says nothing, and counts as 0."""
    low = scores.min(axis=-1, keepdims=True)
    spread = scores.max(axis=-1, keepdims=True) - low
    return (scores - low) / np.where(spread > 0, spread, 1)


def fuse(embedding: NDArray, concept: NDArray, theta: float) -> NDArray:
    return (1 - theta) * normalise(embedding) + theta * normalise(concept)


@dataclass(frozen=True)
class Signal:
    """One kind of score for every row. Where there are `true_scores`, `values` are estimates."""

    values: NDArray[np.float32]
    low: float
    high: float
    true_scores: TrueScores | None = None

    @classmethod
    def of(cls, values: NDArray, true_scores: TrueScores | None = None) -> "Signal":
        if true_scores is None:
            return cls(values, float(values.min()), float(values.max()))
        _, [high] = best_checked(values, true_scores, 1)
        _, [negated_low] = best_checked(-values, lambda rows: -true_scores(rows), 1)
        return cls(values, -float(negated_low), float(high), true_scores)

    def at(self, rows: NDArray) -> NDArray:
        return (
            self.true_scores(rows).clip(self.low, self.high)
            if self.true_scores
            else self.values[rows]
        )


def mix(terms: Iterable[tuple[float, Signal]], rows: NDArray | None = None) -> NDArray:
    """The weighted sum of normalised signals: true for `rows`, or as they stand for all."""
    total = None
    for weight, signal in terms:
        values = signal.values if rows is None else signal.at(rows)
        scale = (signal.high - signal.low) / weight or 1
        if signal.low:
            term = values - signal.low
            term /= scale
        else:  # as for concepts, which saves a pass
            term = values / scale
        total = term if total is None else np.add(total, term, out=total)
    assert total is not None
    return total
