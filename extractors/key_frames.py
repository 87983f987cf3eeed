"""Adaptive sampling: choose the few frames that can stand for the rest of a shot."""

import bisect
import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from shotseek.extractors.frames import Span
from shotseek.extractors.looks import STILL_SHARE, Change, Look
from shotseek.extractors.output import Input, Output
from shotseek.extractors.sampling import STEP, frame_times

# How unlike two looks are, from 0 to about 1: for any change, for its area, and for new colours.
ANY_CHANGE, AREA, COLOURS = 0.05, 0.5, 0.7
# A frame goes through the networks if that takes this many seconds of unlikeness off the shot.
# In a short shot each frame counts for more, and a share of its seconds is enough.
LEAST_GAIN, LEAST_GAIN_SHARE = 0.25, 0.08
MOST_COMPARED = 25  # samples, which is a whole moment; comparing them grows with the square
SAME_SCENE = 0.25  # the unlikeness of a moment's ends, at most, if something only passed through it
MOST_REMEMBERED = 4  # key frames, from one such group of a long shot to the next


def unlikeness(looks: Sequence[Look]) -> NDArray:
    """Of every two. Things that only move keep their colours, and mean the same to a network."""
    table = np.zeros((len(looks), len(looks)))
    for (row, one), (column, other) in itertools.combinations(enumerate(looks), 2):
        if (change := Change(one, other)).share >= STILL_SHARE:
            table[row, column] = (
                ANY_CHANGE + AREA * change.share**2 + COLOURS * change.new_share**0.5
            )
    return table + table.T


def cover(table: NDArray) -> int:
    """The look that shows a moment best: the height of what passes, or else the usual one."""
    table = (table - ANY_CHANGE).clip(min=0)
    away = np.minimum(table[0], table[-1])
    lasting = np.minimum(away[:-1], away[1:])  # not a flash
    if len(lasting) and table[0, -1] < min(SAME_SCENE, lasting.max()):
        at = int(lasting.argmax())
        return at + int(away[at + 1] > away[at])
    from_middle = np.abs(np.arange(len(table)) - (len(table) - 1) / 2)
    return int(np.lexsort((from_middle, table.sum(axis=1).round(6)))[0])


def stand_ins(table: NDArray, seconds: NDArray, chosen: Sequence[int], enough: float) -> NDArray:
    """For each look, the one whose features it takes. Those `chosen` are computed in any case."""
    keys = list(chosen)
    while True:
        gains = (table[keys].min(axis=0) - table).clip(min=0) @ seconds
        if gains.max() <= enough:
            return np.array(keys)[table[keys].argmin(axis=0)]
        keys.append(int(gains.argmax()))


class KeyFrames:
    """Hears of each of a shot's samples, and chooses among some at a time, thumbnail too."""

    def __init__(self, output: Output, shot: int) -> None:
        self._output, self._shot = output, shot
        self._seconds = 0.0
        self._waiting: list[Look] = []
        self._rows: dict[Look, int] = {}  # of the key frames that stood in for the last samples

    def add(self, look: Look) -> Iterator[Input]:
        self._waiting.append(look)
        self._seconds += STEP
        if len(self._waiting) == MOST_COMPARED:
            yield from self.choose()

    def choose(self) -> Iterator[Input]:
        waiting, self._waiting = self._waiting, []
        if not waiting:
            return
        known = list(self._rows)[-MOST_REMEMBERED:]
        looks = list(dict.fromkeys(known + waiting))  # a held frame is one look for many samples
        table, seconds = unlikeness(looks), np.array([waiting.count(each) * STEP for each in looks])
        given = list(range(len(known))) or [cover(table)]
        if not known:
            self._output.set_thumbnail(self._shot, looks[given[0]].thumbnail)
        keys = stand_ins(table, seconds, given, min(LEAST_GAIN, LEAST_GAIN_SHARE * self._seconds))
        chosen = [looks[keys[looks.index(each)]] for each in waiting]
        for look in dict.fromkeys(chosen):
            if look not in self._rows:
                yield (item := self._output.new_input("key frame", self._shot, look.squares))
                self._rows[look] = item.row
        self._rows = {look: self._rows[look] for look in chosen}
        self._output.add_samples("key frame", self._shot, (self._rows[each] for each in chosen))


def of_moment(output: Output, shot: int, span: Span, looks: Sequence[Look]) -> Iterator[Input]:
    """For a shot that detection has just found. The nearest look that it kept is each sample."""
    clean = [look for look in looks if not look.is_blended] or looks
    borders = [(one.time + other.time) / 2 for one, other in itertools.pairwise(clean)]
    frames = KeyFrames(output, shot)
    for time in frame_times(span):
        yield from frames.add(clean[bisect.bisect(borders, time)])
    yield from frames.choose()
