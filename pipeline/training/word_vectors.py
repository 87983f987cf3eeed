"""Start the text encoder from published word vectors, in word2vec's or GloVe's text form."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import InputError
from pipeline.models.inputs import UNKNOWN, Vocabulary


def read_word_vectors(path: Path, vocabulary: Vocabulary) -> tuple[list[int], NDArray[np.float32]]:
    """The numbers of the vocabulary's words that the file has, and their vectors."""
    numbers = {word: number for number, word in enumerate(vocabulary.words, start=UNKNOWN + 1)}
    found: dict[int, NDArray] = {}
    width = None
    # Such files run to gigabytes, so this one is not read whole.
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for line_number, line in enumerate(lines, start=1):
            word, *values = line.split() or [""]
            if word not in numbers or len(values) < 2:  # word2vec's first line is two counts
                continue
            width = width or len(values)
            try:
                found[numbers[word]] = np.array(values, np.float32).reshape(width)
            except ValueError:
                raise InputError(
                    f"{path}, line {line_number}: expected a word and {width} numbers, as text."
                ) from None
    if not found:
        raise InputError(f"{path} has a vector for none of the captions' words.")
    return list(found), np.stack(list(found.values()))
