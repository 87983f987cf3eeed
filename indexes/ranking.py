"""Pick the best rows, by their scores or by estimates that are then checked."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

TrueScores = Callable[[NDArray], NDArray]  # the true scores of some rows

LEAST_CHECKED = 128
# Rows are checked until fewer hits than this are expected among the rest: a share of k.
MISSED_SHARE = 0.003
POOL = 4  # times as many rows as are checked first are sorted by their estimates
SAMPLE_STEP = 61


def best_rows(scores: NDArray, k: int) -> NDArray[np.intp]:
    """Best first. Equal scores go in row order, so a longer list starts with the shorter one."""
    k = min(k, len(scores))
    cutoff = np.partition(scores, -k)[-k]
    above, level = np.flatnonzero(scores > cutoff), np.flatnonzero(scores == cutoff)
    return np.concatenate([above[np.argsort(-scores[above], kind="stable")], level])[:k]


def best_checked(estimates: NDArray, true_scores: TrueScores, k: int) -> tuple[NDArray, NDArray]:
    """The best rows with their true scores. Poorer estimates cost time, and not hits."""
    k = min(k, len(estimates))
    first = max(LEAST_CHECKED, k + k // 2)
    pool, scores = np.empty(0, np.intp), np.empty(0, np.float32)
    while (done := len(scores)) < len(estimates):
        wanted = max(first, done + done // 2)
        if len(pool) < min(2 * wanted, len(estimates)):
            pool = np.concatenate([pool, _at_least(estimates, POOL * wanted)[len(pool) :]])
        scores = np.concatenate([scores, true_scores(pool[done:wanted])])
        checked, unchecked = np.split(estimates[pool], [len(scores)])
        errors = scores - checked
        # Rows picked for high estimates were overrated, which says nothing of the rest.
        bias = max(errors.mean(), 0)
        margins = (unchecked + bias - np.partition(scores, -k)[-k]) / (errors.std() or 1e-9)
        if _normal_share_below(margins).sum() < MISSED_SHARE * k:
            break
    in_order = np.argsort(pool[: len(scores)])
    best = in_order[best_rows(scores[in_order], k)]
    return pool[best], scores[best]


def _normal_share_below(deviations: NDArray) -> NDArray:
    """Within 0.0002. Torch's exact form wakes threads, which then spin through the next scan."""
    x = deviations.clip(-8, 8)
    return (1 + np.tanh(0.79788 * x * (1 + 0.044715 * x * x))) / 2


def _at_least(estimates: NDArray, count: int) -> NDArray[np.intp]:
    """That many of the best rows or more, best first. A sample says where to cut."""
    sample, rows = estimates[::SAMPLE_STEP].copy(), np.empty(0, np.intp)
    place = 1 + count // SAMPLE_STEP
    while len(rows) < min(count, len(estimates)):
        place += place // 2 + 1
        if place >= len(sample):
            return np.argsort(-estimates)
        rows = np.flatnonzero(estimates >= np.partition(sample, -place)[-place])
    return rows[np.argsort(-estimates[rows])]
