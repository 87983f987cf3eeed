"""Divide a long take into moments, so that what happens in it is not averaged away.

A stretch in which nothing changes is one moment, however long. What happens between two such is
another, and is divided further if it goes on.
"""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from shotseek.extractors.detection.glances import Glance
from shotseek.extractors.detection.stretch import widened
from shotseek.extractors.frames import Span
from shotseek.extractors.key_frames import unlikeness
from shotseek.extractors.looks import CELLS, STILL_SHARE, Change, Look

WHOLE_SECONDS = 10  # a take up to this long is one shot
STILL_SECONDS = 2  # with no change, to make a moment of it
# Less change than this only leads to what follows, unless it also goes away again.
LEAD_SECONDS, VISIT_SECONDS = 2, 0.75
EVENT_SECONDS = 6  # what goes on for longer is divided where it changes
LEAST_SECONDS, MOST_SECONDS = 2, 12  # of the moments that this gives
MOMENT_COST = 0.25  # seconds of unlikeness that a further one must save
RECENT_SECONDS = 1
# Of the cells, in a still moment: those in which someone may fidget, and daylight slowly change.
FIDGET_SHARE, DRIFT_SHARE = 0.025, 0.05
STILL_LOOKS = 16  # that are kept of one
# A clock or a fan: cells that changed this often of late, if there are few of them.
RESTLESS_SECONDS, RESTLESS_TIME_SHARE, RESTLESS_SHARE = 30, 0.12, 0.08


class Moment(NamedTuple):
    span: Span
    looks: Sequence[Look]  # one, if it is still


def moments(marked: Iterable[tuple[Glance, bool]]) -> Iterator[Moment]:
    """A video that is black throughout is one moment."""
    take: _Take | None = None
    black: Look | None = None
    is_empty = True
    for glance, begins in itertools.chain(marked, [(None, True)]):
        if take and (begins or not glance or glance.is_gap):
            yield from (last := list(take.close()))
            take, is_empty = None, is_empty and not last
        if glance is None:
            break
        end = glance.end
        if glance.is_gap:
            black = black or glance.look
            continue
        take = take or _Take(glance.time)
        yield from take.add(glance)
    if is_empty and black:
        yield Moment(Span(0.0, end), [black])


class _Take:
    def __init__(self, start: float) -> None:
        self._start = self._end = start  # of the moment that is open
        self._undivided: list[Look] | None = []  # until the take proves long
        self._busy: list[Look] = []
        self._still: list[Look] = []  # the latest looks that are alike
        self._has_settled = False
        self._ground: Look | None = None  # how the last still moment ended
        self._recent: deque[Look] = deque()
        self._restlessness = np.zeros(CELLS[::-1], np.float32)

    def add(self, glance: Glance) -> Iterator[Moment]:
        self._end, looks = glance.end, [glance.look] if glance.look else []
        if self._undivided is not None:
            self._undivided += looks
            if self._end - self._start <= WHOLE_SECONDS + 1e-3:
                return
            looks, self._undivided = self._undivided, None
        for look in looks:
            yield from self._follow(look)

    def close(self) -> Iterator[Moment]:
        # A few frames between two gaps may have no look, and are then no shot.
        if self._has_settled:
            yield self._still_moment(self._end)
        elif self._undivided:
            yield self._moment(self._undivided, self._end)
        elif self._still:
            yield from self._busy_moments(self._busy + self._still, self._end)

    def _moment(self, looks: list[Look], end: float) -> Moment:
        start, self._start = self._start, end
        return Moment(Span(start, end), looks)

    def _busy_moments(self, looks: list[Look], end: float) -> Iterator[Moment]:
        places = _divisions(looks) if end - self._start > EVENT_SECONDS else []
        for first, stop in itertools.pairwise([0, *places, None]):
            yield self._moment(looks[first:stop], end if stop is None else looks[stop].time)

    def _still_moment(self, end: float) -> Moment:
        return self._moment([self._still[len(self._still) // 2]], end)

    def _follow(self, look: Look) -> Iterator[Moment]:
        if self._has_changed(look):
            if self._has_settled:
                yield self._still_moment(look.time)
                self._ground = self._still[-1]
            else:
                self._busy += self._still
            self._still, self._has_settled = [], False
        if len(self._still) == STILL_LOOKS:
            self._still.pop(STILL_LOOKS // 2)
        self._still.append(look)
        first = self._still[0]
        if not self._has_settled and sum(each.seconds for each in self._still) >= STILL_SECONDS:
            self._has_settled = True
            returns = self._ground and not self._is_new(Change(self._ground, first))
            if first.time - self._start >= (VISIT_SECONDS if returns else LEAD_SECONDS):
                yield from self._busy_moments(self._busy, first.time)
            self._busy = []
        elif not self._has_settled and look.time - self._start > MOST_SECONDS:
            # The last part may go on, so it stays open.
            looks = self._busy + self._still[:1]
            places = _divisions(looks) or [len(self._busy)]
            for start, stop in itertools.pairwise([0, *places]):
                yield self._moment(looks[start:stop], looks[stop].time)
            del self._busy[: places[-1]]

    def _has_changed(self, look: Look) -> bool:
        recent = self._recent
        recent.append(look)
        while len(recent) > 2 and recent[1].time <= look.time - RECENT_SECONDS:
            recent.popleft()
        change = Change(recent[0], look)
        rate = min(look.seconds, RECENT_SECONDS) / RESTLESS_SECONDS
        self._restlessness += rate * (change.cells - self._restlessness)
        if not self._still:
            return False
        so_far = Change(first := self._still[0], look)
        if first.time >= recent[0].time:
            return self._is_new(so_far)
        return self._is_new(change) or self._counted(so_far).share >= DRIFT_SHARE

    def _is_new(self, change: Change) -> bool:
        share = self._counted(change).share
        return share >= FIDGET_SHARE or (share >= STILL_SHARE and change.new_share >= STILL_SHARE)

    def _counted(self, change: Change) -> Change:
        if change.share >= STILL_SHARE:
            restless = widened(widened(self._restlessness > RESTLESS_TIME_SHARE))
            if restless.mean() <= RESTLESS_SHARE:
                change.cells &= ~restless
        return change


def _divisions(looks: list[Look]) -> list[int]:
    """Where to begin new moments, so that in each one look can stand for the rest."""
    some = looks[::2]
    times = [*(look.time for look in some), looks[-1].time + looks[-1].seconds]
    # What the first so many looks lose if another stands for them.
    losses = np.pad(unlikeness(some) * np.diff(times), [(0, 0), (1, 0)]).cumsum(axis=1)
    best: dict[int, tuple[float, list[int]]] = {0: (0.0, [])}  # cost and starts, up to each look
    for stop in range(1, len(times)):
        ways = [
            (cost + MOMENT_COST + (losses[:, stop] - losses[:, at])[at:stop].min(), [*starts, at])
            for at, (cost, starts) in best.items()
            if times[stop] - times[at] >= LEAST_SECONDS - 0.1
        ]
        if ways:
            best[stop] = min(ways)
    return [2 * at for at in best.get(len(some), (0, []))[1][1:]]
