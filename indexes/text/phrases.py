"""Find the passages that hold a phrase, all of its words, or something that sounds much like it.

The index tells which passages hold each word and each pair of words, and that settles most. Only
the likeliest of the rest are read, and compared with the phrase letter by letter.
"""

from collections.abc import Collection, Container, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from shotseek.indexes.text.index import Stored, TextIndex
from shotseek.indexes.text.terms import is_unspaced, pairs, places, stem, stems, words

REACH = 2  # the passages after its own in which a match's words may lie
FAR = 1 << 20
MOST_KINDS = 16
# A passage with all the words scores this, and up to that more for those in the right order.
ALL_WORDS, IN_ORDER = 0.6, 0.3
NEARLY = 0.95  # times how alike they are
MOST_WEIGHED, MOST_READ, LEAST_COVERAGE = 3000, 100, 0.15
# How alike a near match's letters must be: if nothing has all the words, and if something has.
ALIKE, ALIKE_BESIDE_WHOLE = 0.75, 0.85
ALIKE_WORD, SHORTEST_MISSPELT, MOST_SPELLINGS = 0.82, 5, 3
FEWEST_LETTERS, FEWEST_UNSPACED = 8, 4  # in a shorter phrase, one letter is another meaning


class Found(NamedTuple):
    passages: NDArray[np.int32]
    scores: NDArray[np.float32]  # 1 for the phrase itself


class Spot(NamedTuple):
    """Where in a passage, and those after it, the phrase is."""

    text: str
    marked: tuple[str, ...]  # the parts of that text that matched
    start: float | None
    end: float | None


class Phrase:
    def __init__(
        self, index: TextIndex, text: str, stop_words: Container[str], exact: bool = False
    ) -> None:
        """`text` has at least one word. A match need not have the `stop_words`, unless `exact`."""
        self._index, self._exact, self.words = index, exact, words(text)
        self._stems = {
            language: [stem(word, language) for word in self.words] for language in index.languages
        }
        # Each term's spellings, since the query's language is not known.
        self._singles = [set(each) for each in zip(*self._stems.values(), strict=True)]
        self._pairs = [set(each) for each in zip(*map(pairs, self._stems.values()), strict=True)]
        unspaced = [is_unspaced(word) for word in self.words]
        self._joined = [at for at in range(len(self._pairs)) if unspaced[at] and unspaced[at + 1]]
        in_pairs = {*self._joined, *(at + 1 for at in self._joined)}
        self._telling = [
            at
            for at, word in enumerate(self.words)
            if at not in in_pairs and word not in stop_words
        ]
        letters = sum(map(len, self.words))
        is_long_word = len(self.words) == 1 and letters >= SHORTEST_MISSPELT
        self._may_be_near = is_long_word or letters >= (
            FEWEST_UNSPACED if self._joined else FEWEST_LETTERS
        )

    def find(self, kinds: Collection[int]) -> Found:
        def holding(spellings: Collection[str]) -> NDArray:
            ids = self._index.holding(spellings)
            return ids[is_wanted.take(self._index.kinds.take(ids))]

        is_wanted = np.isin(np.arange(MOST_KINDS), list(kinds))
        if not len(self._index):
            return _scored(np.empty(0, np.int32))
        by_pair = [holding(each) for each in self._pairs]
        if self._exact:
            return _scored(self._in_a_row(by_pair) if by_pair else holding(self._singles[0]))
        by_word = [holding(self._singles[at]) for at in self._telling]
        needed = by_word + [by_pair[at] for at in self._joined]
        if not needed:  # there are only stop words
            needed = by_pair or [holding(self._singles[0])]
        whole = self._with_all(needed, by_pair)
        if not (self._may_be_near and (by_word or by_pair)):
            return whole
        for number, at in enumerate(self._telling):
            if not len(by_word[number]) and (others := self._other_spellings(at)):
                by_word[number] = holding(others)
        return self._with_near(whole, by_word + by_pair)

    def _steps(self, ids: NDArray, passages: NDArray, reach: int = REACH) -> NDArray:
        """From each passage to the first of `ids` that is itself, or goes on from it. Else FAR."""
        if not len(ids):
            return np.full(len(passages), FAR)
        nearest = ids[np.searchsorted(ids, passages).clip(max=len(ids) - 1)]
        steps, runs = nearest - passages, self._index.runs
        return np.where(
            (steps >= 0) & (steps <= reach) & (runs[nearest] == runs[passages]), steps, FAR
        )

    def _in_a_row(self, by_pair: Sequence[NDArray]) -> NDArray:
        passages = by_pair[0]
        for number, ids in enumerate(by_pair):
            passages = passages[self._steps(ids, passages, reach=number) < FAR]
        if len(by_pair) == 1:
            return passages
        # Where the words occur twice, their pairs may all be there and the phrase not.
        doubtful = passages[:MOST_READ]
        is_there = [self._likeness(passage)[0] == 1 for passage in doubtful.tolist()]
        return np.concatenate([doubtful[np.array(is_there, bool)], passages[MOST_READ:]])

    def _with_all(self, needed: Sequence[NDArray], by_pair: Sequence[NDArray]) -> Found:
        rarest, *others = sorted(needed, key=len)
        passages = rarest
        if others:
            is_near = np.zeros(len(self._index), bool)
            for step in range(REACH + 1):
                is_near[(rarest - step).clip(min=0)] = True
            passages = np.flatnonzero(is_near).astype(np.int32)
        steps = np.zeros(len(passages), np.int32)
        for ids in (*others, rarest) if others else ():
            steps = np.maximum(steps, self._steps(ids, passages))
            passages, steps = passages[steps < FAR], steps[steps < FAR]
        # A match belongs to the passage where it starts, and not to those that lead up to it.
        leads_up = np.append((np.diff(passages) == 1) & (steps[1:] < steps[:-1]), False)
        passages, steps = (each[~leads_up[: len(each)]] for each in (passages, steps))
        if not by_pair:
            return _scored(passages)
        first, *later = (self._steps(ids, passages) for ids in by_pair)
        in_order = np.mean([first == 0, *(each < FAR for each in later)], axis=0)
        scores = np.where(in_order == 1, 1, ALL_WORDS + IN_ORDER * in_order).astype(np.float32)
        starts_later = (steps > 0) & (first > 0) & (np.max([first, *later], axis=0) < FAR)
        return Found(passages[~starts_later], scores[~starts_later])

    def _other_spellings(self, at: int) -> list[str]:
        if len(self.words[at]) < SHORTEST_MISSPELT:
            return []
        term = min(self._singles[at])
        like = self._index.terms_like(term)
        found = process.extract(
            term, like, scorer=fuzz.ratio, score_cutoff=100 * ALIKE_WORD, limit=MOST_SPELLINGS
        )
        return [other for other, _, _ in found]

    def _with_near(self, whole: Found, by_term: Sequence[NDArray]) -> Found:
        if np.count_nonzero(whole.scores == 1) >= MOST_READ:  # they would be listed far down
            return whole
        weights = np.log1p(len(self._index) / np.maximum([*map(len, by_term)], 1))
        # A passage with none of the rarer terms would not be among the likeliest.
        by_rarity = sorted((ids[:MOST_WEIGHED] for ids in by_term), key=len)
        rare = np.concatenate(by_rarity)[:MOST_WEIGHED]
        # Its first words may be wrong or common, and lie in the passage before.
        passages = np.setdiff1d([rare, (rare - 1).clip(min=0)], whole.passages[whole.scores == 1])
        steps = np.array([self._steps(ids, passages) for ids in by_term])
        coverage = weights @ np.where(steps < FAR, 1 - 0.01 * steps, 0) / weights.sum()
        likeliest = np.argsort(-coverage, kind="stable")[:MOST_READ]
        read = passages[likeliest[coverage[likeliest] >= LEAST_COVERAGE]]
        alike = np.array([self._likeness(passage)[0] for passage in read.tolist()], np.float32)
        is_near = alike >= (ALIKE_BESIDE_WHOLE if len(whole.passages) else ALIKE)
        if not is_near.any():
            return whole
        all_passages = np.concatenate([whole.passages, read[is_near]])
        scores = np.concatenate([whole.scores, np.where(alike == 1, 1, NEARLY * alike)[is_near]])
        by_score = np.argsort(-scores, kind="stable")
        best = by_score[np.unique(all_passages[by_score], return_index=True)[1]]
        return Found(all_passages[best], scores[best].astype(np.float32))

    def _window(self, passage: int) -> tuple[list[Stored], list[list[str]]]:
        """The passage and those after it, and the terms of each."""
        stored = self._index.onwards(passage, max(len(self.words), REACH + 1))
        terms: list[list[str]] = []
        for each in stored:
            if len(terms) > REACH and sum(map(len, terms[1:])) > len(self.words):
                break
            terms.append(stems(each.text, each.language))
        return stored[: len(terms)], terms

    def _likeness(self, passage: int) -> tuple[float, range]:
        """Of the likest words in a row that start in the passage, and their places."""
        stored, by_passage = self._window(passage)
        wanted, terms = self._stems[stored[0].language], [t for each in by_passage for t in each]
        count, firsts = len(wanted), range(len(by_passage[0]))
        for first in firsts:
            if terms[first : first + count] == wanted:
                return 1.0, range(first, first + count)
        # With no spaces, since "any one" and "anyone" sound the same.
        spans = [
            range(first, min(first + length, len(terms)))
            for first in firsts
            for length in (count, count + 1, max(count - 1, 1))
        ]
        letters = ["".join(terms[span.start : span.stop]) for span in spans]
        if not (best := process.extractOne("".join(wanted), letters, scorer=fuzz.ratio)):
            return 0.0, range(0)
        return min(best[1] / 100, 0.99), spans[best[2]]

    def spot(self, passage: int) -> Spot:
        """For a passage that `find` gave."""
        (stored, by_passage), (alike, span) = self._window(passage), self._likeness(passage)
        terms = [term for each in by_passage for term in each]
        wanted = self._stems[stored[0].language]
        telling = {
            wanted[at] for at in (*self._telling, *self._joined, *(j + 1 for j in self._joined))
        }
        apart = sorted(terms.index(term) for term in telling if term in terms)
        is_apart = alike < ALIKE and apart
        runs = [(at, at) for at in apart] if is_apart else [(span[0], span[-1])]
        where = [(n, *place) for n, each in enumerate(stored) for place in places(each.text)]
        (first, start, _), (last, end, _) = where[runs[0][0]], where[runs[-1][1]]
        text = "".join(each.text for each in stored[: last + 1])
        shifts = np.cumsum([0, *(len(each.text) for each in stored)]).tolist()
        marked = tuple(
            text[shifts[where[a][0]] + where[a][1] : shifts[where[b][0]] + where[b][2]]
            for a, b in runs
        )
        begins, ends = stored[first].time_at(start), stored[last].time_at(end)
        return Spot(text.strip(), marked, begins[0] if begins else None, ends[1] if ends else None)


def _scored(passages: NDArray) -> Found:
    return Found(passages, np.ones(len(passages), np.float32))
