"""From what subtitles show to what is said: a line that stays on screen is said once."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from shotseek.extractors.text.cues import Cue, Word
from shotseek.extractors.text.markup import Line

BRIEF_SECONDS = 0.11  # too short to read, or to be a pause
ROLLING_SHARE = 0.25  # of the screens, at least, repeat a line if the captions roll
MOST_ROLLING_LINES = 4


class Screen(NamedTuple):
    """One entry of a subtitle file or track."""

    start: float
    end: float
    lines: list[Line]

    @property
    def filled(self) -> list[Line]:
        return [line for line in self.lines if line.text]

    @property
    def is_brief(self) -> bool:
        return self.end - self.start < BRIEF_SECONDS


def cues_of(screens: Iterable[Screen], origin: float = 0.0) -> list[Cue]:
    """By their starts, which are counted from `origin`. Those that are over by then are dropped."""
    shown = sorted((each for each in screens if each.filled), key=lambda each: each.start)
    if _is_rolling(shown):
        shown = list(_new_lines(shown))
    kept = (each for each in shown if each.end > origin or each.start >= origin)
    return _without_copies(_cue(each, origin) for each in kept)


def _is_rolling(screens: list[Screen]) -> bool:
    """Whether lines move up to make room for the next, as on YouTube. A refrain only repeats."""
    moved = held = flashed = 0
    for before, screen in itertools.pairwise(screens):
        if _carried(before, screen, len(screen.filled) - 1):
            moved += 1
        elif _carried(before, screen, len(screen.filled)):
            held += 1
            flashed += screen.is_brief and not before.is_brief
    has_word_times = any(line.times for screen in screens for line in screen.lines)
    is_typical = flashed > 0 or (moved > 0 and (has_word_times or moved + held > 1))
    return is_typical and moved + held >= ROLLING_SHARE * len(screens)


def _carried(before: Screen, screen: Screen, most: int) -> int:
    """How many of the screen's first lines were the last lines just before."""
    if screen.start - before.end > BRIEF_SECONDS:
        return 0
    old, new = ([line.text for line in each.filled] for each in (before, screen))
    counts = range(min(most, MOST_ROLLING_LINES), 0, -1)
    return next((count for count in counts if old[-count:] == new[:count]), 0)


def _new_lines(screens: list[Screen]) -> Iterator[Screen]:
    yield screens[0]
    was_held = False
    for before, screen in itertools.pairwise(screens):
        lines = screen.filled
        # Between two new lines, YouTube shows the first of them again, alone and on top.
        is_alone_on_top = len(lines) == 1 and bool(screen.lines[0].text)
        may_be_held = not lines[-1].times and (
            screen.is_brief or (is_alone_on_top and not was_held)
        )
        new = lines[_carried(before, screen, len(lines) if may_be_held else len(lines) - 1) :]
        was_held = not new
        if new:
            yield screen._replace(lines=new)


def _cue(screen: Screen, origin: float) -> Cue:
    def counted(time: float) -> float:
        return round(max(0.0, max(screen.start, min(time, screen.end)) - origin), 3)

    text, marks = "", []
    for line in screen.filled:
        text += " " if text else ""
        marks += [(len(text) + offset, counted(time)) for offset, time in line.times]
        text += line.text
    start, end = counted(screen.start), counted(screen.end)
    words = _words(text, [(0, start), *marks, (len(text), end)]) if marks else ()
    return Cue(start, end, text, tuple(words))


def _words(text: str, marks: list[tuple[int, float]]) -> Iterator[Word]:
    """Words between two marks share their times."""
    for (first, start), (last, end) in itertools.pairwise(marks):
        for word in re.finditer(r"\S+", text[first:last]):
            yield Word(first + word.start(), start, max(start, end))


def _without_copies(cues: Iterable[Cue]) -> list[Cue]:
    """A styled line is often drawn in several layers, or anew for each frame as it moves."""
    kept: list[Cue] = []
    latest: dict[str, int] = {}
    for cue in cues:
        if (at := latest.get(cue.text)) is not None:
            first = kept[at]
            goes_on = cue.end - cue.start < BRIEF_SECONDS and cue.start - first.end < BRIEF_SECONDS
            if goes_on or cue.start < first.end - BRIEF_SECONDS or cue == first:
                kept[at] = replace(first, end=max(first.end, cue.end))
                continue
        latest[cue.text] = len(kept)
        kept.append(cue)
    return kept
