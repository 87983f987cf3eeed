"""Cut a video's words into passages, each of which lies in one cue and one shot."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from shotseek.extractors.text.cues import Cue, Track, Word
from shotseek.indexes.text.index import Passage
from shotseek.indexes.text.terms import USUAL_LANGUAGE, words
from shotseek.pipeline.common.results import MATCH_KINDS
from shotseek.pipeline.sources.files import printable
from shotseek.pipeline.store.video_texts import VideoText

SAID, WRITTEN, NAME = (MATCH_KINDS.index(kind) for kind in ("said", "written", "name"))
LONGEST_PAUSE = 3.0  # seconds, within a phrase
LEAST_SECONDS_SHOWN = 0.5  # in a shot; the reader may see a cut that much too late
MOST_WORDS = 60  # of a passage
PIECE = re.compile(r"\S{1,64}\s*")  # a word, or a stretch of a script that has no spaces
# For subtitles that do not say what language they are in.
COMMONEST_WORDS = {
    "en": "the and you that is of to it",
    "de": "und der die ich nicht das ist ein",
    "es": "el que los por una con es y",
    "fr": "le les et est je pas vous une",
    "it": "che di il non per sono della e",
    "nl": "het een ik van niet dat en je",
    "pt": "nao uma os voce com que em do",
    "ru": "и не что на я это как он",
    "sv": "och att det jag ar inte som pa",
}

Timed = tuple[Word, int, float]


class ShotTimes(NamedTuple):
    """Those of one video, in time order."""

    rows: list[int]
    starts: list[float]
    ends: list[float]

    def at(self, time: float) -> int:
        """A time between two shots goes to the nearer."""
        place = max(0, bisect_right(self.starts, time) - 1)
        if place + 1 < len(self.rows) and self.starts[place + 1] - time < time - self.ends[place]:
            place += 1
        return self.rows[place]

    def showing(self, start: float, end: float) -> list[int]:
        first, stop = max(0, bisect_right(self.starts, start) - 1), bisect_right(self.starts, end)
        rows = [
            self.rows[at]
            for at in range(first, stop)
            if min(end, self.ends[at]) - max(start, self.starts[at])
            >= min(LEAST_SECONDS_SHOWN, 0.9 * (self.ends[at] - self.starts[at]))
        ]
        return rows or [self.at((start + end) / 2)]


def passages(text: VideoText, number: int, shots: ShotTimes) -> Iterator[Passage]:
    """A name's owner is the video's `number`, and any other passage's is its shot's row."""
    for name in _names(text):
        yield from _parts(Passage(NAME, number, USUAL_LANGUAGE, name, [], False))
    for kind, _, track in text.tracks if shots.rows else ():
        language = track.language or _language(track)
        cut = _said if kind == "said" else _written
        yield from cut(track.cues, language, shots)


def _names(text: VideoText) -> list[str]:
    video = text.video
    path = printable(str(PurePosixPath(video.path).with_suffix(""))) if video.path else ""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])|(?<=\d)(?=[A-Za-z])", " ", path)  # as in BigBunny2
    about = [line for each in text.sidecars.values() if each for line in each.about]
    return list(dict.fromkeys(filter(None, [video.title, path, spaced, *about])))


def _parts(passage: Passage) -> Iterator[Passage]:
    """A description may be pages long."""
    pieces = PIECE.findall(passage.text)
    for start in range(0, len(pieces), MOST_WORDS):
        yield passage._replace(text="".join(pieces[start : start + MOST_WORDS]), goes_on=start > 0)


def _language(track: Track) -> str:
    counts = Counter(word for cue in track.cues[:200] for word in words(cue.text))
    return max(
        COMMONEST_WORDS, key=lambda code: sum(counts[w] for w in COMMONEST_WORDS[code].split())
    )


def _said(cues: Sequence[Cue], language: str, shots: ShotTimes) -> Iterator[Passage]:
    last_end = -LONGEST_PAUSE - 1.0
    for cue in cues:
        goes_on, last_end, text = cue.start - last_end <= LONGEST_PAUSE, cue.end, f"{cue.text} "
        for row, some in _by_shot(_timed_words(cue, text), shots):
            start, stop = some[0][0].offset, some[-1][1]
            timed = some if cue.words else some[:1]
            times = [(word.offset - start, word.start, word.end) for word, _, _ in timed]
            yield Passage(SAID, row, language, text[start:stop], times, goes_on)
            goes_on = True


def _by_shot(timed: Iterator[Timed], shots: ShotTimes) -> Iterator[tuple[int, list[Timed]]]:
    """One cue may hold a whole lecture."""
    for row, group in groupby(timed, key=lambda each: shots.at(each[2])):
        while some := list(islice(group, MOST_WORDS)):
            yield row, some


def _timed_words(cue: Cue, text: str) -> Iterator[Timed]:
    """Each with the offset of the next, and its middle. Untimed ones are spread over the cue."""
    timed = cue.words or [Word(w.start(), cue.start, cue.end) for w in PIECE.finditer(text)]
    offsets = pairwise([0, *(word.offset for word in timed[1:]), len(text)])
    for word, (start, stop) in zip(timed, offsets, strict=False):
        share = 0.5 if cue.words else (start + stop) / 2 / len(text)
        yield word._replace(offset=start), stop, word.start + share * (word.end - word.start)


def _written(cues: Sequence[Cue], language: str, shots: ShotTimes) -> Iterator[Passage]:
    for cue in cues:
        for row in shots.showing(cue.start, cue.end):
            yield Passage(WRITTEN, row, language, cue.text, [(0, cue.start, cue.end)], False)
