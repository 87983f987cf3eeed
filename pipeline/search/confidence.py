"""How likely a shot is to show what was asked for. Unlike a score, it compares across queries."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.models.yardstick import needed_deviations, probability
from shotseek.pipeline.search.model_query import ModelQuery
from shotseek.pipeline.search.query import Query, combine
from shotseek.pipeline.search.ranking import Scores
from shotseek.pipeline.search.words import SHARPNESS

FIRST_CHECKED = 1024
DIGITS = 3  # of a hit's confidence
_COMBINE = {"NOT": lambda a, b: np.minimum(a, 1 - b), "AND": np.minimum, "OR": np.maximum}


def of_sentence(text: str, judges: Sequence[ModelQuery], shots: int, exact: bool) -> Scores | None:
    """`judges` are models with a yardstick. Their deviations are averaged by their shares."""
    if not judges:
        return None
    total, needed = sum(each.share for each in judges), needed_deviations(shots)

    def at(rows: NDArray | None) -> NDArray:
        deviations = sum(each.share * each.deviations(text, rows, exact) for each in judges)
        return probability(np.asarray(deviations) / total - needed)

    return Scores(at, True)


def of_query(query: Query, by_sentence: Mapping[str, Scores | None]) -> Scores | None:
    known = {text: each for text, each in by_sentence.items() if each}
    if len(known) < len(by_sentence):
        return None
    return Scores(lambda rows: combine(query, lambda t: known[t].at(rows), _COMBINE), True)


def of_words(matched: NDArray) -> Scores:
    """From how well each shot's words match. Those that were only nearly found count for less."""
    return Scores(lambda rows: (matched if rows is None else matched[rows]) ** SHARPNESS, True)


def reach(least: float, confidences: NDArray) -> NDArray[np.bool_]:
    """As hits show them, so that a hit that shows 0.5 is neither weak nor left out by 0.5."""
    return confidences.astype(float).round(DIGITS) >= least


def at_least(least: float, confidence: Scores | None, among: NDArray | None) -> NDArray | None:
    """Those of the rows, or of all, that reach it."""
    if not least:
        return among
    if confidence is None:
        raise InputError(
            "No confidence can be told here, since that takes a sentence or an example and a "
            "zero-shot or pretrained model. Run `shotseek index` with --encoder siglip2."
        )
    count = FIRST_CHECKED
    while True:
        rows, found = confidence.best(count, among)
        if len(rows := rows[reach(least, found)]) < count:
            return np.sort(rows)
        count *= 8
