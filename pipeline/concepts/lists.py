"""Concept lists for the zero-shot model: the built-in one, or a user's."""

from pathlib import Path

from pipeline.concepts.words import words
from pipeline.errors import InputError
from pipeline.text_files import numbered_lines

EVERYDAY = Path(__file__).with_name("everyday.txt")
MOST_CONCEPTS = 100_000


def read_concepts(path: Path = EVERYDAY) -> list[str]:
    """One concept a line; `#` starts a comment line."""
    names = []
    for number, line in numbered_lines(path):
        if line.startswith("#"):
            continue
        name = " ".join(line.strip(',;"').lower().split())  # as a spreadsheet saves one column
        if not words(name) or ";" in name or "\t" in line:
            raise InputError(f"{path}, line {number}: expected one concept, not {line!r}.")
        names.append(name)
    if not 0 < len(names) <= MOST_CONCEPTS:
        raise InputError(f"{path} should list 1 to {MOST_CONCEPTS:,} concepts, not {len(names):,}.")
    return list(dict.fromkeys(names))
