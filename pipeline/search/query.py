"""A query's sentences, and the NOT, AND and OR between them."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.concepts.words import words
from shotseek.pipeline.search.request import MOST_HITS

MOST_CHARACTERS = 2000
MOST_SENTENCES = 64
MOST_NESTING = 16

_PREAMBLE = re.compile(r"^find shots of\b ?", re.IGNORECASE)
_OPERATOR = r"(?<![^\s()])(?:NOT|AND|OR)(?![^\s()])"  # so "AND-gate" is a word
# Parentheses around no operator group nothing, so they may as well be part of a sentence.
_ASIDE = rf"\((?:(?!{_OPERATOR})[^()])*\)"
_TOKEN = re.compile(rf"{_OPERATOR}|(?:{_ASIDE}|(?!{_OPERATOR})[^()])+|[()]")
_COMBINE = {"NOT": np.subtract, "AND": np.minimum, "OR": np.maximum}


@dataclass(frozen=True)
class Operation:
    operator: str
    left: "Query | None"  # None before a leading NOT
    right: "Query"


Query = str | Operation


def parse(query: str) -> Query:
    if len(query) > MOST_CHARACTERS:
        raise InputError(f"A query may have {MOST_CHARACTERS} characters, not {len(query)}.")
    # A command line may hold bytes that are not text.
    text = _PREAMBLE.sub("", " ".join(query.encode(errors="replace").decode().split()))
    if has_operators(text):
        return _Parser(text).whole()
    if not words(text):
        raise InputError(f"The query {query!r} has no words to search for.")
    return text


def has_operators(query: str) -> bool:
    return bool(re.search(_OPERATOR, query))


def check_count(name: str, count: int, least: int = 1) -> None:
    if not least <= count <= MOST_HITS:
        raise InputError(
            f"{name} should be {least} or more and at most {MOST_HITS:,}, not {count:,}."
        )


def check_queries(topics: Mapping[str, str]) -> None:
    """So that a mistake in the last topic does not cost the run."""
    for topic, query in topics.items():
        try:
            parse(query)
        except InputError as error:
            raise InputError(f"Topic {topic}: {error}") from None


def sentences(query: Query | None, negated: bool = False) -> Iterator[tuple[str, bool]]:
    """Each sentence, and whether fitting it counts against a shot."""
    if isinstance(query, str):
        yield query, negated
    elif query:
        yield from sentences(query.left, negated)
        yield from sentences(query.right, negated != (query.operator == "NOT"))


def written(query: Query | None, nested: bool = False) -> str:
    if not isinstance(query, Operation):
        return query or ""
    text = f"{written(query.left, True)} {query.operator} {written(query.right, True)}".lstrip()
    return f"({text})" if nested else text


def combine(
    query: Query, score: Callable[[str], NDArray], how: Mapping[str, Any] = _COMBINE
) -> NDArray:
    """`how` has a function for each operator."""
    if isinstance(query, str):
        return score(query)
    left = 1 if query.left is None else combine(query.left, score, how)
    return how[query.operator](left, combine(query.right, score, how))


class _Parser:
    """AND and NOT bind more tightly than OR, and each reads from left to right."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = [token.strip() for token in _TOKEN.findall(text) if token.strip()]
        if sum(token in _COMBINE for token in self._tokens) >= MOST_SENTENCES:
            raise InputError(f"A query may join {MOST_SENTENCES} sentences at most.")

    def whole(self) -> Query:
        query = self._alternatives(0)
        if self._tokens:
            raise self._error("an operator or its end")
        return query

    def _take(self, *wanted: str) -> str | None:
        return self._tokens.pop(0) if self._tokens and self._tokens[0] in wanted else None

    def _alternatives(self, depth: int) -> Query:
        query = self._conditions(depth)
        while self._take("OR"):
            query = Operation("OR", query, self._conditions(depth))
        return query

    def _conditions(self, depth: int) -> Query:
        leading_not = self._take("NOT")
        query = self._operand(depth)
        query = Operation("NOT", None, query) if leading_not else query
        while operator := self._take("AND", "NOT"):
            if operator == "AND":
                operator = self._take("NOT") or operator  # "A AND NOT B" is "A NOT B"
            query = Operation(operator, query, self._operand(depth))
        return query

    def _operand(self, depth: int) -> Query:
        if self._take("("):
            if depth == MOST_NESTING:
                raise InputError(f"A query may nest parentheses {MOST_NESTING} deep at most.")
            query = self._alternatives(depth + 1)
            if not self._take(")"):
                raise self._error("an operator or a closing parenthesis")
            return query
        text = self._tokens[0] if self._tokens and self._tokens[0] not in _COMBINE else ""
        text = _PREAMBLE.sub("", text[1:-1].strip() if re.fullmatch(_ASIDE, text) else text)
        if not words(text):
            raise self._error("words to search for")
        del self._tokens[0]
        return text

    def _error(self, expected: str) -> InputError:
        where = f"before {self._tokens[0]!r}" if self._tokens else "at its end"
        return InputError(
            f"The query {self._text!r} needs {expected} {where}. "
            "NOT, AND and OR in capitals are operators; in lower case they are words."
        )
