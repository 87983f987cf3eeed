"""Start the text encoder from published word vectors, in word2vec's or GloVe's text form."""

import re
import unicodedata
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.formats.text_files import numbered_lines
from shotseek.pipeline.models.inputs import Vocabulary

_ENTRY = re.compile(r'"?(?P<word>[^\s,;|"]+)"?\s*(?P<separator>[\s,;|])\s*(?P<values>.*)')
_NUMBER = re.compile(r"[-+]?(\.?\d|nan$|inf$)", re.IGNORECASE)


def read_word_vectors(path: Path, vocabulary: Vocabulary) -> tuple[list[int], NDArray[np.float32]]:
    """The numbers of the vocabulary's words that the file has, and their vectors.

    A word takes its first vector in lower case or, failing that, its first in any case.
    """
    found: dict[int, NDArray] = {}
    in_lower_case: set[int] = set()
    width = None
    for line_number, line in numbered_lines(path):
        if not (entry := _ENTRY.match(line)):
            continue
        word = unicodedata.normalize("NFKC", entry["word"])  # as the captions' words are
        number = vocabulary.numbers.get(word.lower())
        if number is None or number in in_lower_case:
            continue
        cells = _cells(entry["values"], entry["separator"])
        if width is None and (len(cells) < 2 or not _NUMBER.match(cells[-1])):
            continue  # word2vec's line of two counts, or a title
        if width and len(cells) > width and not _NUMBER.match(cells[0]):
            continue  # one of GloVe's phrases, such as `at name@domain.com`
        width = width or len(cells)
        if (vector := _vector(cells)) is None or len(vector) != width:
            raise InputError(
                f"{path}, line {line_number}: expected a word and {width} finite numbers, as text."
            )
        if word in vocabulary.numbers:
            in_lower_case.add(number)
            found[number] = vector
        found.setdefault(number, vector)
    if not found:
        raise InputError(f"{path} has a vector for none of the captions' words.")
    return list(found), np.stack(list(found.values()))


def _cells(values: str, separator: str) -> list[str]:
    """Where commas do not separate the numbers, they are decimal commas."""
    return values.replace(separator, " ").replace('"', "").replace(",", ".").split()


def _vector(cells: list[str]) -> NDArray[np.float32] | None:
    try:
        with np.errstate(over="ignore"):
            vector = np.array(cells, np.float32)
    except ValueError:
        return None
    return vector if np.isfinite(vector).all() else None
