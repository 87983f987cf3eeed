"""Find names by any part of them, and suggest those that a mistaken one may have meant."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice
from pathlib import PurePosixPath

from shotseek.indexes.text.terms import words

SUGGESTED = 3
LONGEST_COMPARED = 100  # characters, since comparing takes their square


def run_together(name: str) -> str:
    """With no case, accents or marks, so that "big buck" is part of "BigBuckBunny.mp4"."""
    return "".join(words(name))


def did_you_mean(given: str, names: Iterable[str]) -> str:
    """The end of a message that refuses a name: a question, or nothing if no name is near."""
    wanted = run_together(PurePosixPath(given).stem)[:LONGEST_COMPARED]
    by_last_part = {run_together(name.rpartition("/")[2]): name for name in names}
    holding = list(islice((part for part in by_last_part if wanted in part), SUGGESTED))
    if not wanted or not (near := holding or get_close_matches(wanted, by_last_part, SUGGESTED)):
        return ""
    return f" Did you mean {' or '.join(repr(by_last_part[part]) for part in near)}?"
