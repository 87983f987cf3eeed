"""SMPTE timecodes, at any frame rate."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

_TIMECODE = re.compile(r"(\d+)[:;.]([0-5]?\d)[:;.]([0-5]?\d)([:;.,])(\d+)")


@dataclass(frozen=True)
class Counting:
    """How timecodes number the frames."""

    labels: int  # in a second: 29.97 frames a second are labelled 0 to 29
    drops: bool

    @classmethod
    def at(cls, rate: Fraction | float, drops: bool = False) -> Self:
        """Only 29.97 frames a second and its multiples have drop-frame timecode."""
        labels = max(1, round(rate))
        return cls(labels, drops and labels % 30 == 0)

    @property
    def _skipped(self) -> int:
        """Drop-frame timecode skips two labels in 30 at the start of nine minutes in ten."""
        return self.labels // 15 if self.drops else 0

    @property
    def day(self) -> int:
        """The frames after which timecodes start again."""
        return self.number(24 * 60, 0, 0)

    def number(self, minutes: int, seconds: int, frames: int) -> int:
        skipped = self._skipped * (minutes - minutes // 10)
        return (60 * minutes + seconds) * self.labels + frames - skipped

    def fields(self, number: int) -> tuple[int, int, int]:
        """The inverse of `number`."""
        tens, rest = divmod(number, self.number(10, 0, 0))
        minutes = 10 * tens + max(0, rest - self._skipped) // (60 * self.labels - self._skipped)
        return minutes, *divmod(number - self.number(minutes, 0, 0), self.labels)

    def timecode(self, number: int) -> str:
        minutes, seconds, frames = self.fields(number % self.day)
        mark = ";" if self.drops else ":"
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}{mark}{frames:02}"


def read_timecode(timecode: str | None, rate: Fraction | float) -> tuple[int, Counting] | None:
    """None if it is no timecode at that rate. Any mark but a colon before the frames means drop."""
    if not (match := _TIMECODE.fullmatch((timecode or "").strip())):
        return None
    hours, minutes, seconds, frames = map(int, match.group(1, 2, 3, 5))
    counting = Counting.at(rate, drops=match[4] != ":")
    if frames >= counting.labels:
        return None
    return counting.number(60 * hours + minutes, seconds, frames), counting


def start_of(timecode: str | None, rate: Fraction | float) -> tuple[int, Counting]:
    """The number of a file's first frame. One with no timecode that fits starts at 0."""
    return read_timecode(timecode, rate) or (0, Counting.at(rate))
