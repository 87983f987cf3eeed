"""How well the rows of the pictures' indexes fit a sentence or some examples."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from shotseek.pipeline.search.ranking import Scores, mean_of


@dataclass(frozen=True)
class Fit:
    scores: Scores  # these rank the rows, and compare only within one query
    confidence: Scores | None = None  # it compares across queries, and is worked out on demand
    cosines: Callable[[NDArray], NDArray] | None = None


def most_confident(confidences: Iterable[Scores | None]) -> Scores | None:
    return _of_known(np.maximum, confidences)


def least_confident(confidences: Iterable[Scores | None]) -> Scores | None:
    return _of_known(np.minimum, confidences)


def _of_known(pick: np.ufunc, confidences: Iterable[Scores | None]) -> Scores | None:
    if not (known := [each for each in confidences if each]):
        return None
    return Scores(lambda rows: reduce(pick, (each.at(rows) for each in known)), True)


def together(first: Fit, second: Fit, second_share: float = 0.5) -> Fit:
    """Either is reason enough to trust a shot, since examples may stand for what words miss."""
    return Fit(
        mean_of(first.scores, second.scores, second_share),
        most_confident([first.confidence, second.confidence]),
        first.cosines or second.cosines,
    )
