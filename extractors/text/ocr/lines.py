"""A line of text for as long as it is on screen, and its best spelling."""

import re
from collections import Counter
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from shotseek.extractors.text.ocr.boxes import Box
from shotseek.extractors.text.ocr.networks import Spelling

SURE = 0.9  # of a spelling's weakest character
MOST_SPELLINGS = 8  # that a line keeps


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def without_digits(text: str) -> str:
    return re.sub(r"\d", "", letters(text))


def are_alike(first: str, second: str) -> bool:
    """Whether they could be two readings of the same words."""
    return SequenceMatcher(None, letters(first), letters(second), autojunk=False).ratio() >= 0.8


@dataclass(eq=False)
class Line:
    box: Box
    start: float
    end: float
    is_still: bool  # as a title is, and a ticker or a sign in a pan is not
    spellings: list[Spelling] = field(default_factory=list)

    @property
    def best(self) -> Spelling:
        votes: Counter[str] = Counter()
        for each in self.spellings:
            votes[each.text] += round(100 * each.confidence * each.weakest)
        return max(self.spellings, key=lambda each: (votes[each.text], each.weakest))

    def add(self, spelling: Spelling) -> None:
        if len(self.spellings) < MOST_SPELLINGS:
            self.spellings.append(spelling)

    def could_be(self, spelling: Spelling) -> bool:
        """Two sure spellings that differ are two texts, such as "Part 1" and "Part 2"."""
        best = self.best
        if min(best.weakest, spelling.weakest) >= SURE:
            return letters(best.text) == letters(spelling.text)
        return are_alike(best.text, spelling.text)
