"""Pairs of concepts that exclude each other, which the unlikelihood loss keeps apart."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.concepts.bank import ConceptBank
from shotseek.pipeline.concepts.wordnet import antonyms
from shotseek.pipeline.concepts.words import lemmas, words
from shotseek.pipeline.formats.text_files import numbered_lines

BUILT_IN = Path(__file__).with_name("exclusive.txt")

_SEPARATOR = re.compile(r"[,;\t|]")
_HEADERS = (["kind", "first", "second"], ["sep="])  # Excel may write its separator first
_KIND = re.compile(r"(global|local)\b[\s:]*(.*)")


class Pair(NamedTuple):
    first: str
    second: str
    everywhere: bool  # global: never in one shot. Local: only where the captions name both.


def read_pairs(path: Path = BUILT_IN) -> list[Pair]:
    """Lines of `local man, woman` or `global indoors, outdoors`; `#` starts a comment."""
    pairs: list[Pair] = []
    for number, line in numbered_lines(path):
        cells = _cells(line)
        if not cells or (not pairs and cells in _HEADERS):
            continue
        kind = _KIND.fullmatch(cells[0])
        names = [name for name in (kind[2], *cells[1:]) if name] if kind else []
        if not kind or len(names) != 2 or not all(map(words, names)):
            raise InputError(
                f"{path}, line {number}: expected 'local' or 'global' and two concepts, as in "
                f"'local man, woman', not {line!r}. Start a title or a header with #."
            )
        pairs.append(Pair(names[0], names[1], everywhere=kind[1] == "global"))
    if not pairs:
        raise InputError(f"{path} lists no pair; write one a line, as in 'local man, woman'.")
    return pairs


def _cells(line: str) -> list[str]:
    """No concept holds a separator or a quote, so a spreadsheet's quoting can simply go."""
    text = line.partition("#")[0].replace('"', "").lower()
    return [" ".join(cell.split()) for cell in _SEPARATOR.split(text) if cell.strip()]


def wordnet_pairs(folder: Path) -> list[Pair]:
    """WordNet does not say which opposites never share a shot, so all are local."""
    # The bank would take an inflected word for another: "boring" for "bore", "tired" for "tire".
    uninflected = (pair for pair in antonyms(folder) if all(lemmas(n) == words(n) for n in pair))
    return [Pair(first, second, everywhere=False) for first, second in uninflected]


def pairs_in(bank: ConceptBank, pairs: Iterable[Pair]) -> list[tuple[int, int, bool]]:
    """The pairs whose concepts the bank has, by number. Of a repeated pair the first counts."""
    found: dict[frozenset[int], tuple[int, int, bool]] = {}
    for pair in pairs:
        first, second = bank.find(pair.first), bank.find(pair.second)
        if first is not None and second is not None and first != second:
            found.setdefault(frozenset((first, second)), (first, second, pair.everywhere))
    return list(found.values())
