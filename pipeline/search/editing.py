"""The paper's manual run rewrites a query. This does so from concepts to add, drop and negate."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import count

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.concepts.bank import ConceptBank, key_of
from shotseek.pipeline.concepts.words import STOP_WORDS, words
from shotseek.pipeline.search.query import (
    MOST_CHARACTERS,
    MOST_SENTENCES,
    Operation,
    Query,
    sentences,
)
from shotseek.pipeline.search.saved_concepts import SavedNames


@dataclass(frozen=True)
class Edits:
    """What is both added and dropped or negated is taken out, as if the query had held it."""

    add: Sequence[str] = ()
    drop: Sequence[str] = ()
    negate: Sequence[str] = ()
    known: Sequence[ConceptBank] = ()  # the models' concepts, which an edit does not break up
    saved: SavedNames = field(default_factory=SavedNames)  # nor does it these

    def __post_init__(self) -> None:
        names = [*self.add, *self.drop, *self.negate]
        if len(names) > MOST_SENTENCES or sum(map(len, names)) > MOST_CHARACTERS:
            raise InputError(
                f"A search may add, drop and negate {MOST_SENTENCES} concepts at most, "
                f"of {MOST_CHARACTERS} characters in all."
            )
        for name in names:
            if not key_of(words(name)):
                raise InputError(f"The concept {name!r} has no words to search for.")

    def applied_to(self, query: Query | None) -> Query | None:
        add, negate = (
            list(dict.fromkeys(" ".join(_pieces(name)) for name in names))
            for names in (self.add, self.negate)
        )

        if not (add or negate or self.drop):
            return query
        out = [*self.drop, *negate]
        add = [left for name in add if (left := _without(name, self._places(out, name)))]

        def edited(text: str, negated: bool) -> str:
            text = _without(text, self._places([*out, *(add if negated else ())], text))
            if negated or not text:
                return text
            return " and ".join([text, *(name for name in add if not self._places([name], text))])

        query = _rewritten(query, edited)
        if add and all(negated for _, negated in sentences(query)):
            if isinstance(query, Operation) and query.left is None:
                query = Operation("NOT", " and ".join(add), query.right)
            else:
                query = _joined("AND", " and ".join(add), query)
        unwanted = reduce(lambda left, name: _joined("OR", left, name), negate, None)
        return _joined("NOT", query, unwanted)

    def _places(self, names: Sequence[str], text: str) -> set[int]:
        """Of the text's words that stand for one of the names."""
        saved = self.saved.places_in(text)
        named = [each for name in names for each in self.saved.named_in(name)]
        # A bank passes over small words, so it would take any logo for "our logo".
        plain = [n for n in names if STOP_WORDS.isdisjoint(words(n)) or not self.saved.named_in(n)]
        places = {*ConceptBank(plain).places_in(text, self.known)} - saved.keys()
        return places | {place for place, concept in saved.items() if concept in named}


def _rewritten(
    query: Query | None, edited: Callable[[str, bool], str], negated: bool = False
) -> Query | None:
    if not isinstance(query, Operation):
        return (query and edited(query, negated)) or None
    left = _rewritten(query.left, edited, negated)
    right = _rewritten(query.right, edited, negated != (query.operator == "NOT"))
    return _joined(query.operator, left, right)


def _joined(operator: str, left: Query | None, right: Query | None) -> Query | None:
    if right is None:
        return left
    return right if left is None and operator != "NOT" else Operation(operator, left, right)


def _pieces(text: str) -> list[str]:
    """As typed, since `words` would break up "3.5" or Hindi; but none can be an operator."""
    return re.sub(r"[()]", " ", text.encode(errors="replace").decode().lower()).split()


def _without(text: str, gone: set[int]) -> str:
    """Small words go with what they led up to: without "beach", "a dog on a beach" is "a dog"."""
    if not gone:
        return text
    kept: dict[int, str] = {}
    leads_nowhere, before_gone = True, False
    for place, word in reversed(list(enumerate(words(text)))):
        if place in gone:
            before_gone = True
        elif not (word in STOP_WORDS and before_gone and leads_nowhere):
            kept[place] = word
            leads_nowhere, before_gone = word in STOP_WORDS, False
    if STOP_WORDS.issuperset(kept.values()):
        return ""
    while kept[first := min(kept)] == "and":
        del kept[first]
    left, places = [], count()
    for piece in _pieces(text):
        own = [kept.get(next(places)) for _ in words(piece)]
        left += [piece] if all(own) else [word for word in own if word]
    return " ".join(left)
