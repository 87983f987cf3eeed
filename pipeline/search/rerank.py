"""The second step of a search: order the shots by more than their own scores."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from shotseek.indexes.model_index import ModelIndex
from shotseek.pipeline.search.confidence import reach
from shotseek.pipeline.search.distinct import SEEN_BEFORE_GROUPING, Copies, Folding
from shotseek.pipeline.search.order import TimeOrder
from shotseek.pipeline.search.ranking import Ranked, Scores, maxima, mean_of
from shotseek.pipeline.search.request import SearchRequest
from shotseek.pipeline.search.retrieve import Retrieved, Scored
from shotseek.pipeline.search.shot_lookup import ShotLookup
from shotseek.pipeline.search.words import matches_of
from shotseek.pipeline.store.reading import offsets_of, runs

PAIRS_AT_ONCE = 1 << 20  # of a shot and a follower: a long list may have a thousand times as many


@dataclass(frozen=True)
class Ranking:
    best: Callable[[int], Ranked]  # the first so many shots
    followers: "BestFollowers | None"
    among: NDArray | None  # the shots that it holds, before any are grouped or folded
    copies: Mapping[int, list[int]] = field(default_factory=dict)  # of those, as they are found


def rerank(
    retrieved: Retrieved,
    shots: ShotLookup,
    request: SearchRequest,
    copies_by: ModelIndex | None = None,
) -> Ranking:
    """Copies are folded if there is an index to tell them by."""
    scores, among, followers = retrieved.first.by_shot, retrieved.among, None
    if later := retrieved.later:
        followers = BestFollowers(later.by_shot, shots.order, request.within)
        scores, among = mean_of(scores, followers.scores), followers.among(among)
        if request.min_confidence and later.confidence and len(among):
            sure = later.confidence.true(followers.best(among)[0])
            among = among[reach(request.min_confidence, sure)]

    def best_of(rows: NDArray | None) -> Callable[[int], Ranked]:
        if request.per_video is None:
            return partial(scores.best, among=rows)
        return partial(best_by_video, scores, rows, shots.table.video_of, request.per_video)

    if copies_by is None:
        return Ranking(best_of(among), followers, among)
    copies, left = _copies(copies_by, retrieved.first, shots, request), among
    if request.per_video:  # or copies would take up a video's few places
        copies.meet(scores.best(SEEN_BEFORE_GROUPING, among)[0])
        left = np.arange(len(shots.table)) if among is None else among
        left = left[~np.isin(left, copies.folded)]
    return Ranking(Folding(best_of(left), copies).best, followers, among, copies.of)


def _copies(index: ModelIndex, scored: Scored, shots: ShotLookup, request: SearchRequest) -> Copies:
    """The unliked shots are met first, so that their copies go with them."""
    liked, unliked = ({*map(shots.row, each)} for each in (request.like, request.unlike))

    @cache
    def words_of(row: int) -> tuple[str, ...]:
        return tuple(each.text for each in matches_of(row, scored.words) if each.kind != "name")

    def may_fold(row: int, into: int) -> bool:
        return not (row in liked and into in unliked) and words_of(row) == words_of(into)

    copies = Copies(shots.table, index, may_fold)
    copies.meet(np.array(sorted(unliked), np.intp))
    return copies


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


class BestFollowers:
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
