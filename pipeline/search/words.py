"""Score the shots by the words that are said in them, written in them, or name their video."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from shotseek.indexes.ranking import best_rows
from shotseek.indexes.text.phrases import Found, Phrase
from shotseek.indexes.text.terms import words
from shotseek.pipeline.common.errors import InputError, StoreDamaged
from shotseek.pipeline.common.results import MATCH_KINDS, Match, MatchKind
from shotseek.pipeline.concepts.words import STOP_WORDS
from shotseek.pipeline.search.query import MOST_CHARACTERS
from shotseek.pipeline.search.ranking import Scores
from shotseek.pipeline.search.shot_lookup import ShotLookup
from shotseek.pipeline.store.generation import TEXT

NAME = MATCH_KINDS.index("name")
MOST_WORDS = 64  # of a phrase
MOST_MATCHES = 5  # that a hit shows
QUOTED = re.compile(r'["“„«「]([^"“”„«»「」]*)["”“»」]')  # fmt: skip

# In a plain query, a shot with the words gains this much on a picture's score, which is 0 to 1.
STRONG, WEAK = 1.05, 0.25
SHARPNESS = 3  # the power of a match's score, so that a near one gains far less
# The gain falls by half after so many shots, so that pictures are not crowded out.
HALVING_WORD, HALVING_PHRASE = 5, 50
MOST_GAINING = 2000


@dataclass(frozen=True)
class WordsFound:
    """Where one phrase occurs."""

    shots: ShotLookup
    phrase: Phrase
    found: Found

    @cached_property
    def _owners(self) -> tuple[NDArray, NDArray]:
        """Whether each passage is a video's name, and its video or else its shot."""
        index, passages = self.shots.text_index, self.found.passages
        return index.kinds[passages] == NAME, index.owners[passages]

    def _best(self, of_names: bool, count: int) -> NDArray[np.float32]:
        (is_name, owners), best = self._owners, np.zeros(count, np.float32)
        np.maximum.at(best, owners[is_name == of_names], self.found.scores[is_name == of_names])
        return best

    def by_shot(self, pictures: NDArray | None = None) -> NDArray[np.float32]:
        """Given the `pictures`' scores, a name counts only for its video's best shot."""
        table = self.shots.table
        scores, named = self._best(False, len(table)), self._best(True, len(table.videos))
        if pictures is None:
            return np.maximum(scores, named[table.video_of]) if named.any() else scores
        for video in np.flatnonzero(named)[:MOST_GAINING]:
            rows = self.shots.order.of_video(video)
            row = rows[pictures[rows].argmax()]
            scores[row] = max(scores[row], named[video])
        return scores

    def matches(self, row: int) -> Iterator[tuple[float, Match]]:
        is_name, owners = self._owners
        video = self.shots.table.video_of[row]
        for of_names, owner, most in ((False, row, MOST_MATCHES), (True, video, 1)):
            its = np.flatnonzero(owners == owner)
            its = its[is_name[its] == of_names]
            for at in its[np.argsort(-self.found.scores[its], kind="stable")[:most]]:
                passage = int(self.found.passages[at])
                with _reading(self.shots):
                    text, marked, start, end = self.phrase.spot(passage)
                kind = MATCH_KINDS[self.shots.text_index.kinds[passage]]
                yield float(self.found.scores[at]), Match(kind, text, start, end, marked)


@contextmanager
def _reading(shots: ShotLookup) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise StoreDamaged(shots.generation.folder / TEXT, "is unreadable") from error


def _find(shots: ShotLookup, text: str, kinds: Sequence[MatchKind], exact: bool) -> WordsFound:
    with _reading(shots):
        phrase = Phrase(shots.text_index, text, STOP_WORDS, exact)
        return WordsFound(shots, phrase, phrase.find([MATCH_KINDS.index(each) for each in kinds]))


def checked_words(text: str) -> list[str]:
    if not (found := words(text)):
        raise InputError(f"{text!r} has no words to search for.")
    return found


def split_quotes(text: str) -> tuple[list[str], str]:
    """The phrases in quotes, and the rest."""
    return [each for each in QUOTED.findall(text) if words(each)], QUOTED.sub(" ", text).strip()


def find_required(shots: ShotLookup, text: str, kinds: Sequence[MatchKind]) -> list[WordsFound]:
    """Each phrase in quotes exactly, and the rest as nearly as may be."""
    if len(text) > MOST_CHARACTERS or len(checked_words(text)) > MOST_WORDS:
        raise InputError(f"Search for {MOST_WORDS} words and {MOST_CHARACTERS} characters at most.")
    quoted, rest = split_quotes(text)
    found = [_find(shots, each, kinds, exact=True) for each in dict.fromkeys(quoted)]
    return [*found, _find(shots, rest, kinds, exact=False)] if words(rest) else found


def with_all_phrases(required: Sequence[WordsFound]) -> tuple[NDArray, NDArray]:
    """Each shot's mean score, and the rows of those that have every phrase."""
    count = len(required[0].shots.table)
    total, has_all = np.zeros(count, np.float32), np.ones(count, bool)
    for scores in (each.by_shot() for each in required):
        total += scores
        has_all &= scores > 0
    return total / len(required), np.flatnonzero(has_all)


def find_helping(shots: ShotLookup, text: str) -> WordsFound | None:
    """For a plain query. None if no shot has its words."""
    if not (shots.has_text and 0 < len(words(text)) <= MOST_WORDS):
        return None
    found = _find(shots, text, MATCH_KINDS, exact=False)
    return found if len(found.found.passages) else None


def with_gains(
    pictures: Scores, matched: NDArray, phrase: Sequence[str], names_only_things: bool
) -> Scores:
    """A word or two that name what can be seen, such as "a beach", are meant for the pictures."""
    rows = np.flatnonzero(matched)
    sharp = matched[rows] ** SHARPNESS
    best = best_rows(STRONG * sharp + pictures.all[rows], MOST_GAINING)
    halving = HALVING_WORD if len(phrase) == 1 else HALVING_PHRASE
    strength = WEAK if names_only_things and len(phrase) < 3 else STRONG
    gains = np.zeros(len(matched), np.float32)
    gains[rows[best]] = strength * sharp[best] * halving / (halving + np.arange(len(best)))
    scale = 1 + gains.max()

    def at(rows: NDArray | None) -> NDArray:
        return (pictures.all + gains if rows is None else pictures.true(rows) + gains[rows]) / scale

    return Scores(at, pictures.estimated)


def matches_of(row: int, all_found: Sequence[WordsFound]) -> tuple[Match, ...]:
    """The best first."""
    scored = sorted((each for f in all_found for each in f.matches(row)), key=lambda each: -each[0])
    return tuple(dict.fromkeys(match for _, match in scored))[:MOST_MATCHES]
