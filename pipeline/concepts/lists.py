"""Concept lists for the zero-shot model: the built-in one, or a user's."""

from pathlib import Path

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.concepts.words import words
from shotseek.pipeline.formats.text_files import numbered, read_text

EVERYDAY = Path(__file__).with_name("everyday.txt")
ORDINARY = Path(__file__).with_name("ordinary.txt")  # sentences, in the form of a list
MOST_CONCEPTS = 100_000


def read_concepts(path: Path = EVERYDAY) -> list[str]:
    """One concept a line; `#` starts a comment line."""
    names = []
    for number, line in numbered(read_text(path).split("\n"), path):
        if line.lstrip('"').startswith(("#", "sep=")):  # Excel may write its separator first
            continue
        name = " ".join(line.strip(',;"').lower().split())  # as a spreadsheet saves one column
        is_one_quoted_cell = line.startswith('"') and '"' not in name
        has_columns = ";" in name or "\t" in line or ("," in name and not is_one_quoted_cell)
        if not words(name) or has_columns:
            raise InputError(f"{path}, line {number}: expected one concept, not {line!r}.")
        names.append(name)
    if not 0 < len(names) <= MOST_CONCEPTS:
        raise InputError(f"{path} should list 1 to {MOST_CONCEPTS:,} concepts, not {len(names):,}.")
    return list(dict.fromkeys(names))
