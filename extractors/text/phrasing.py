"""Put Whisper's words back on the video's clock, and group them into cues of a subtitle's size."""

import bisect
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from shotseek.extractors.text.cues import Cue, Word
from shotseek.extractors.text.voice import FAINT, TICK_SECONDS, VOICED, WINDOW_TICKS, Window

CUE_SECONDS, CUE_CHARACTERS = 7.0, 84  # two lines
PAUSE_SECONDS = 1.0  # a longer one always ends a cue
WORD_TICKS = int(1.5 / TICK_SECONDS)
MISSED_TICKS = int(2 / TICK_SECONDS)
# How good a place for a break each mark makes, in seconds of pause.
BREAKS = dict.fromkeys(".?!…。？！؟।", 1.0) | dict.fromkeys(",;:、，،", 0.4)  # noqa: RUF001
TITLE = re.compile(r" [A-Z][a-z]{0,2}\.")  # "Mr." or an initial


class Said(NamedTuple):
    text: str  # a word or a mark, with the space before it if there is one
    start: int  # among its window's ticks
    end: int


class Timed(NamedTuple):
    text: str
    start: float
    end: float


def timed_words(window: Window, said: Iterable[Said]) -> list[Timed]:
    """A mark is joined to its word, and takes no time."""
    words: list[Timed] = []
    opening = ""
    for each in said:
        if any(map(str.isalnum, each.text)):
            words.append(Timed(opening + each.text, *_seconds(window, each)))
            opening = ""
        elif words and not opening and not each.text[:1].isspace():
            words[-1] = words[-1]._replace(text=words[-1].text + each.text)
        else:
            opening += each.text
    return words


def _seconds(window: Window, said: Said) -> tuple[float, float]:
    """Whisper stretches a word over the pause beside it, so this takes its longest voiced run."""
    start = min(said.start, len(window) - 1)
    ticks = window[start : max(said.end, start + 1)]
    voiced = [tick for tick in ticks if tick.voice >= FAINT] or ticks
    runs = itertools.groupby(enumerate(voiced), lambda pair: pair[1].number - pair[0])
    run = max(([tick.number for _, tick in pairs] for _, pairs in runs), key=len)[-WORD_TICKS:]
    return round(run[0] * TICK_SECONDS, 2), round((run[-1] + 1) * TICK_SECONDS, 2)


def missed(window: Window, words: list[Timed]) -> list[Window]:
    """Long stretches of voice with no word. Whisper skips sentences, and stops at 224 tokens."""
    if not words:  # the same sound would fail again, but its halves may not
        half = len(window) // 2
        return [window[:half], window[half:]] if _voiced(window) >= WINDOW_TICKS // 3 else []
    edges = sorted(time for word in words for time in (word.start, word.end))
    places = itertools.groupby(
        window, lambda t: bisect.bisect(edges, (t.number + 0.5) * TICK_SECONDS)
    )
    gaps = [list(ticks) for place, ticks in places if place % 2 == 0]
    return [gap for gap in gaps if _voiced(gap) >= MISSED_TICKS]


def _voiced(ticks: Window) -> int:
    return sum(tick.voice >= VOICED for tick in ticks)


def cues_of(words: list[Timed]) -> Iterator[Cue]:
    if not words:
        return
    pauses = [after.start - before.end for before, after in itertools.pairwise(words)]
    fits = (
        words[-1].end - words[0].start <= CUE_SECONDS
        and sum(len(word.text) for word in words) <= CUE_CHARACTERS
    )
    longest = max(map(abs, pauses), default=0.0)
    if not pauses or (fits and longest <= PAUSE_SECONDS):
        yield _cue(words)
        return

    def merit(at: int) -> float:
        balance = min(at, len(words) - at) / len(words)
        is_in_word = not words[at].text[0].isspace()
        last = words[at - 1].text
        mark = 0 if TITLE.fullmatch(last) else BREAKS.get(last[-1], 0)
        return abs(pauses[at - 1]) + mark + balance - is_in_word

    at = max(range(1, len(words)), key=merit)
    yield from cues_of(words[:at])
    yield from cues_of(words[at:])


def _cue(words: list[Timed]) -> Cue:
    text, placed = "", []
    for word in words:
        if text and word.text[0].isspace():
            text += " "
        placed.append(Word(len(text), word.start, word.end))
        text += " ".join(word.text.split())
    return Cue(words[0].start, max(word.end for word in words), text, tuple(placed))
