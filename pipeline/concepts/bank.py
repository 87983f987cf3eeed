"""A model's concepts, and which of them a sentence names."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from pipeline.concepts.words import STOP_WORDS, lemma, lemmas, words


class ConceptBank:
    def __init__(self, names: Sequence[str]) -> None:
        self.names = names

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def _by_lemmas(self) -> dict[tuple[str, ...], list[int]]:
        found: dict[tuple[str, ...], list[int]] = {}
        for number, name in enumerate(self.names):
            found.setdefault(tuple(lemmas(name)), []).append(number)
        return found

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self._by_lemmas), default=0)

    def named_in(self, text: str) -> list[int]:
        """The longest name wins at each place, so "hot dog" does not name "dog"."""
        rest, named = words(text), []
        while rest:
            ahead = tuple(map(lemma, rest[: self._longest]))
            sizes = range(len(ahead), 0, -1)
            size = next((size for size in sizes if ahead[:size] in self._by_lemmas), 1)
            found = self._by_lemmas.get(ahead[:size], [])
            # Where a list has both "bowl" and "bowling", the one that is written out is meant.
            exact = len(found) > 1 and [n for n in found if words(self.names[n]) == rest[:size]]
            named += exact or found
            rest = rest[size:]
        return list(dict.fromkeys(named))


def count_words(captions: Iterable[str], more_than: int) -> dict[str, int]:
    """The word bank: each lemma that more than `more_than` captions hold, commonest first."""
    counts = Counter(word for caption in captions for word in set(lemmas(caption)) - STOP_WORDS)
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return {word: count for word, count in ranked if count > more_than and len(word) > 1}
