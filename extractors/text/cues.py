"""Words with their times, in seconds from a video's first frame."""

from dataclasses import dataclass
from typing import NamedTuple


class Word(NamedTuple):
    offset: int  # of its first character in the cue's text
    start: float
    end: float


@dataclass(frozen=True)
class Cue:
    """About a line of subtitles, or a piece of text for as long as it is on screen."""

    start: float
    end: float
    text: str  # plain, with no markup or line ends
    words: tuple[Word, ...] = ()  # empty if only the whole cue is timed


@dataclass(frozen=True)
class Track:
    cues: list[Cue]  # by their starts
    language: str | None = None  # ISO 639-1, such as "en"
