"""Combine scores over a whole collection, and pick the best rows."""

import numpy as np
from numpy.typing import NDArray


def normalise(scores: NDArray) -> NDArray:
    """Min-max along the last axis. A constant score says nothing, and counts as 0."""
    low = scores.min(axis=-1, keepdims=True)
    spread = scores.max(axis=-1, keepdims=True) - low
    return (scores - low) / np.where(spread > 0, spread, 1)


def fuse(embedding: NDArray, concept: NDArray, theta: float) -> NDArray:
    return (1 - theta) * normalise(embedding) + theta * normalise(concept)


def best_rows(scores: NDArray, k: int) -> NDArray[np.intp]:
    """Best first. Equal scores go in row order, so a longer list starts with the shorter one."""
    k = min(k, len(scores))
    cutoff = np.partition(scores, -k)[-k]
    above, level = np.flatnonzero(scores > cutoff), np.flatnonzero(scores == cutoff)
    return np.concatenate([above[np.argsort(-scores[above], kind="stable")], level])[:k]
