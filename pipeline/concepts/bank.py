"""A model's concepts, and which of them a sentence holds or names."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.concepts.words import SKIPPED, STOP_WORDS, lemma, lemmas, words

# A phrase that fewer captions hold is learnt worse than its words, so a query names those instead.
WELL_TRAINED = 300
LONGEST_WANTED = 200  # characters of a name that is looked for

_Tree = dict[str, "_Tree"]


class _Match(NamedTuple):
    """Where some names occur among a text's words."""

    start: int
    end: int
    concepts: list[int]


class ConceptBank:
    def __init__(self, names: Sequence[str], counts: Sequence[int] = ()) -> None:
        """`counts` says how many captions hold each name. A list that was not learnt has none."""
        self.names = names
        self.counts = counts

    def __len__(self) -> int:
        return len(self.names)

    def held_by(self, text: str) -> list[int]:
        """A caption's labels: every word and phrase in it, also those inside a longer one."""
        return _concepts(self._matches(words(text)))

    def named_in(self, text: str) -> list[int]:
        """A query's concepts. The longest name wins, so "hot dog" does not name "dog"."""
        return _concepts(self._named(words(text)))

    def unknown_words(self, text: str) -> list[str]:
        """The query's words that are neither stop words nor part of a concept that it names."""
        typed = words(text)
        known = {place for match in self._named(typed) for place in range(match.start, match.end)}
        rest = (word for place, word in enumerate(typed) if place not in known)
        return list(dict.fromkeys(word for word in rest if lemma(word) not in STOP_WORDS))

    def places_in(self, text: str, known: Sequence["ConceptBank"] = ()) -> set[int]:
        """Which of the text's words belong to a concept that it holds.

        One does not count within a longer one of the `known` banks: "hot dog" has no dog. A phrase
        that was learnt mostly describes its last word, so "white dog" does have "white".
        """
        typed = words(text)
        longer = [(bank, match) for bank in known for match in bank._named(typed)]

        def is_within_longer(start: int, end: int) -> bool:
            return any(
                (each.start < start and end == each.end)
                or (each.start <= start and end < each.end and not bank.counts)
                for bank, each in longer
            )

        spans = ((start, end) for start, end, _ in self._matches(typed))
        return {place for span in spans if not is_within_longer(*span) for place in range(*span)}

    def find(self, name: str) -> int | None:
        """The concept that has this name, in any inflection."""
        typed = words(name)
        found = self._as_typed(self._by_key.get(key_of(typed), []), typed)
        return found[0] if found else None

    def holding(self, names: Sequence[str], phrases_only: bool) -> list[int]:
        """The concepts that hold one of the names, so "dog" finds "white dog"; with none, all."""
        if (longest := max(map(len, names), default=0)) > LONGEST_WANTED:
            raise InputError(
                f"A concept's name may have {LONGEST_WANTED} characters, not {longest:,}."
            )
        wanted = ConceptBank(names)
        return [
            number
            for number, concept in enumerate(self.names)
            if (not names or wanted.held_by(concept)) and (" " in concept or not phrases_only)
        ]

    @cached_property
    def _by_key(self) -> dict[tuple[str, ...], list[int]]:
        found: dict[tuple[str, ...], list[int]] = {}
        for number, name in enumerate(self.names):
            found.setdefault(key_of(words(name)), []).append(number)
        return found

    @cached_property
    def _beginnings(self) -> _Tree:
        """Each word that starts a name leads to those that may follow it."""
        tree: _Tree = {}
        for key in self._by_key:
            branch = tree
            for word in key:
                branch = branch.setdefault(word, {})
        return tree

    def _matches(self, typed: list[str]) -> Iterator[_Match]:
        places = [place for place, word in enumerate(typed) if word not in SKIPPED]
        key = key_of(typed)
        for first, start in enumerate(places):
            branch = self._beginnings
            for last in range(first, len(places)):
                if key[last] not in branch:
                    break
                branch = branch[key[last]]
                if (part := key[first : last + 1]) in self._by_key:
                    yield _Match(start, places[last] + 1, self._by_key[part])

    def _named(self, typed: list[str]) -> list[_Match]:
        named: list[_Match] = []
        longest_first = sorted(self._matches(typed), key=lambda match: (match.start, -match.end))
        for start, end, concepts in longest_first:
            usable = [number for number in concepts if not self._is_weak_phrase(number)]
            if usable and (not named or end > named[-1].end):
                named.append(_Match(start, end, self._as_typed(usable, typed[start:end])))
        return named

    def _is_weak_phrase(self, number: int) -> bool:
        is_learnt_phrase = len(self.counts) > 0 and " " in self.names[number]
        return is_learnt_phrase and self.counts[number] < WELL_TRAINED

    def _as_typed(self, concepts: list[int], typed: list[str]) -> list[int]:
        """Where a list has both "bowl" and "bowling", the one that is written out is meant."""
        return [number for number in concepts if words(self.names[number]) == typed] or concepts


def _concepts(matches: Iterable[_Match]) -> list[int]:
    return list(dict.fromkeys(number for match in matches for number in match.concepts))


def key_of(typed: Iterable[str]) -> tuple[str, ...]:
    """What names are matched by: "wearing a blue jacket" and "wear blue jackets" share a key."""
    return tuple(lemma(word) for word in typed if word not in SKIPPED)


def count_words(captions: Iterable[str], more_than: int) -> dict[str, int]:
    """The word bank: each lemma that more than `more_than` captions hold, commonest first."""
    counts = Counter(word for caption in captions for word in set(lemmas(caption)) - STOP_WORDS)
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return {word: count for word, count in ranked if count > more_than and len(word) > 1}
