"""Antonyms, read from the database files of WordNet 3."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.formats.text_files import numbered_lines

PARTS_OF_SPEECH = ("noun", "verb", "adj", "adv")


class _Sense(NamedTuple):
    """A word of a synset. Synsets are known by their offset in the data file."""

    synset: str
    place: int


def antonyms(folder: Path) -> list[tuple[str, str]]:
    """Words that are opposites in their commonest senses, each pair once."""
    if (folder / "dict").is_dir():
        folder = folder / "dict"
    elif (folder / "wordnet").is_dir():
        folder = folder / "wordnet"
    if not (folder / "data.noun").is_file():
        raise InputError(f"{folder} has no data.noun; give WordNet 3's dict folder.")
    found = {pair for part in PARTS_OF_SPEECH for pair in _antonyms_among(folder, part)}
    return sorted(found)


def _antonyms_among(folder: Path, part: str) -> Iterator[tuple[str, str]]:
    names, links = _read_synsets(folder / f"data.{part}")
    first_synsets = _read_first_synsets(folder / f"index.{part}")
    for link in links:
        if all(first_synsets.get(names.get(sense, "")) == sense.synset for sense in link):
            first, second = sorted(names[sense].replace("_", " ") for sense in link)
            yield first, second


def _read_synsets(path: Path) -> tuple[dict[_Sense, str], list[tuple[_Sense, _Sense]]]:
    """A line is: offset, file, type, a count of (word, id), a count of pointers, | and a gloss."""
    names, links = {}, []
    for number, line in _entries(path):
        if " ! " not in line:  # the antonym pointer, which both synsets have
            continue
        try:
            synset, _, _, word_count, *rest = line.partition("|")[0].split()
            end = 2 * int(word_count, 16)
            for place, word in enumerate(rest[:end:2], start=1):
                names[_Sense(synset, place)] = word.partition("(")[0].lower()  # as in "asleep(p)"
            for at in range(end + 1, end + 1 + 4 * int(rest[end]), 4):
                symbol, target, _, places = rest[at : at + 4]
                if symbol == "!":
                    here, there = divmod(int(places, 16), 256)
                    links.append((_Sense(synset, here), _Sense(target, there)))
        except (ValueError, IndexError):
            raise InputError(f"{path}, line {number}: this is not a WordNet synset.") from None
    return names, links


def _read_first_synsets(path: Path) -> dict[str, str]:
    """A line is: word, type, a count of synsets, and at its end the synsets, commonest first."""
    first = {}
    for number, line in _entries(path):
        try:
            word, _, synset_count, *rest = line.split()
            first[word] = rest[-int(synset_count)]
        except (ValueError, IndexError):
            raise InputError(f"{path}, line {number}: this is not a WordNet index line.") from None
    return first


def _entries(path: Path) -> Iterator[tuple[int, str]]:
    """The licence at the top of each file is indented."""
    return (entry for entry in numbered_lines(path, keep_indent=True) if entry[1][0] != " ")
