"""From a score for each shot to a page of hits: plain, by video, or with a later shot."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from indexes.ranking import best_checked, best_rows
from pipeline.search.order import TimeOrder
from pipeline.store.reading import offsets_of, runs

Ranked = tuple[NDArray, NDArray]  # rows, and their true scores
PAIRS_AT_ONCE = 1 << 20  # of a shot and a follower: a long list may have a thousand times as many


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


def mean_of(first: Scores, second: Scores) -> Scores:
    return Scores(
        lambda rows: (first.at(rows) + second.at(rows)) / 2, first.estimated or second.estimated
    )


def page(best: Callable[[int], Ranked], offset: int, k: int) -> Ranked:
    """Pages of one size must share no shot, though a long list may hold one that a short missed.

    So the list grows from the first page by doubling, and each step only appends to it.
    """
    rows, scores = best(size := k)
    while len(rows) == size < offset + k:
        more_rows, more_scores = best(size := 2 * size)
        new = np.flatnonzero(~np.isin(more_rows, rows))[: size - len(rows)]
        rows, scores = np.append(rows, more_rows[new]), np.append(scores, more_scores[new])
    return rows[offset : offset + k], scores[offset : offset + k]


def maxima(values: NDArray, lengths: NDArray) -> NDArray:
    """Of runs that lie end to end, none empty."""
    return np.maximum.reduceat(values, offsets_of(lengths)[:-1])


def best_by_video(
    scores: Scores, among: NDArray | None, video_of: NDArray, most: int, k: int
) -> Ranked:
    """The videos in the order of their best shots, each with its `most` best."""
    rows = np.arange(len(video_of)) if among is None else among
    if not len(rows):
        return scores.best(k, rows)
    rows = rows[np.argsort(video_of[rows], kind="stable")]
    starts = np.flatnonzero(np.diff(video_of[rows], prepend=-1))
    lengths = np.diff(starts, append=len(rows))

    def best_shots(videos: NDArray | None) -> NDArray:
        if videos is None:
            return maxima(scores.all[rows], lengths)
        return maxima(scores.true(rows[runs(starts[videos], lengths[videos])]), lengths[videos])

    # So many videos are enough, even if they are the shortest.
    enough = np.searchsorted(np.sort(lengths.clip(max=most)).cumsum(), k) + 1
    videos, _ = Scores(best_shots, scores.estimated).best(int(enough), None)
    videos = videos[: np.searchsorted(lengths[videos].clip(max=most).cumsum(), k) + 1]
    rows, lengths = rows[runs(starts[videos], lengths[videos])], lengths[videos]
    values = scores.true(rows)
    order = np.lexsort((-values, np.repeat(np.arange(len(videos)), lengths)))
    kept = order[runs(np.zeros_like(lengths), lengths) < most][:k]
    return rows[kept], values[kept]


class Sequel:
    """For each shot, the best of the shots that soon follow it in its video."""

    def __init__(self, later: Scores, order: TimeOrder, within: float) -> None:
        self._later, self._order = later, order
        self._counts = order.followers(within)  # by place
        self.scores = Scores(self._at, later.estimated)

    def among(self, rows: NDArray | None) -> NDArray:
        """Those of the rows, or of all, that any shot follows."""
        followed = self._counts[self._order.places] > 0
        return np.flatnonzero(followed) if rows is None else rows[followed[rows]]

    def _at(self, rows: NDArray | None) -> NDArray:
        return self._estimates() if rows is None else self.best(rows)[1]

    def _estimates(self) -> NDArray:
        """Two windows of a power of two cover any other, so long ones take few passes."""
        windows, width = self._later.all[self._order.rows], 1  # the best of `width` from each place
        best = np.zeros_like(windows)
        while width <= self._counts.max():
            places = np.flatnonzero((self._counts >= width) & (self._counts < 2 * width))
            last = places + 1 + self._counts[places] - width
            best[places] = np.maximum(windows[places + 1], windows[last])
            windows, width = np.maximum(windows[:-width], windows[width:]), 2 * width
        return best[self._order.places]

    def best(self, rows: NDArray) -> Ranked:
        """For rows that are followed. Of equal followers, the soonest."""
        places = self._order.places[rows]
        in_order = np.argsort(places)  # neighbours share their followers
        parts = 1 + self._counts[places].sum() // PAIRS_AT_ONCE
        found = map(self._best_after, np.array_split(places[in_order], parts))
        followers, values = map(np.concatenate, zip(*found, strict=True))
        back = np.argsort(in_order)
        return followers[back], values[back]

    def _best_after(self, places: NDArray) -> Ranked:
        counts = self._counts[places]
        followers = self._order.rows[runs(places + 1, counts)]
        distinct, at = np.unique(followers, return_inverse=True)
        values = self._later.true(distinct)[at]
        top = np.flatnonzero(values == np.repeat(maxima(values, counts), counts))
        first = top[np.searchsorted(top, offsets_of(counts)[:-1])]
        return followers[first], values[first]
