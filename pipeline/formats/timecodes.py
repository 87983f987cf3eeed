"""SMPTE timecodes, at any frame rate."""

import re
from fractions import Fraction

_TIMECODE = re.compile(r"(\d+)[:;.]([0-5]?\d)[:;.]([0-5]?\d)([:;.,])(\d+)")


def frame_number(timecode: str, rate: Fraction) -> int | None:
    """None if it is no timecode at that rate. Any mark but a colon before the frames means drop."""
    if not (match := _TIMECODE.fullmatch(timecode.strip())):
        return None
    hours, minutes, seconds, frames = map(int, match.group(1, 2, 3, 5))
    labels = max(1, round(rate))  # in a second: 29.97 frames a second are labelled 0 to 29
    if frames >= labels:
        return None
    minutes += 60 * hours
    # Drop-frame timecode skips two labels in 30 at the start of nine minutes in ten.
    skipped = labels // 15 if match[4] != ":" and labels % 30 == 0 else 0
    return (60 * minutes + seconds) * labels + frames - skipped * (minutes - minutes // 10)
