"""A reference names footage for good, in one word: `home_2@9f86d081884c7d65:2.0-4.0`.

It holds a shot's id, the content key of its video, and times. With a key, the id is only a label.
"""

import re
from typing import NamedTuple

KEY = "[0-9a-f]{16}"
ROUNDING = 0.00051  # seconds: a hit's times are given to the millisecond

_SECONDS = r"(\d{1,9}(?:\.\d+)?)"
_TAIL = re.compile(f"({KEY})?:{_SECONDS}-{_SECONDS}")


class Reference(NamedTuple):
    shot: str
    key: str | None = None
    start: float | None = None
    end: float | None = None


def parse_reference(text: str) -> Reference:
    """Any other text is a shot's id."""
    shot, at, tail = text.rpartition("@")
    if at and (match := _TAIL.fullmatch(tail)):
        return Reference(shot, match[1], float(match[2]), float(match[3]))
    return Reference(text)
