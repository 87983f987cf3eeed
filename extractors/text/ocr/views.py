"""A video as four small pictures a second, with a larger one on demand."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from shotseek.extractors.frames import Frame, Picture

STEP = 0.25  # seconds from one view to the next
SMALL_PIXELS = 640 * 360
ZOOM = 2  # of the large picture
WIDEST = 16.0  # aspect
# A frame that is shown for long has told all that it can after this many views.
MOST_VIEWS_OF_A_FRAME = 4


@dataclass(frozen=True)
class View:
    time: float
    end: float  # it stands for the video until then
    frame: Frame

    @property
    def size(self) -> tuple[int, int]:
        """The small picture's width and height. All positions are in its pixels."""
        aspect = min(max(self.frame.aspect, 1 / WIDEST), WIDEST)
        height = math.sqrt(SMALL_PIXELS / aspect)
        return round(height * aspect / 8) * 8, round(height / 8) * 8

    @cached_property
    def small(self) -> Picture:
        return self.frame.render(*self.size)

    @cached_property
    def large(self) -> Picture:
        width, height = self.size
        return self.frame.render(width * ZOOM, height * ZOOM)


def views_of(frames: Iterable[Frame], reached: Callable[[float], None]) -> Iterator[View]:
    held: View | None = None  # until its end is known
    due = end = 0.0
    for frame, end in _with_ends(frames, reached):
        due = max(due, frame.time)
        for _ in range(MOST_VIEWS_OF_A_FRAME):
            if held and due >= end:
                break
            if held:
                yield View(held.time, due, held.frame)
            held = View(due, due, frame)
            due += STEP
    if held:
        yield View(held.time, end, held.frame)


def _with_ends(
    frames: Iterable[Frame], reached: Callable[[float], None]
) -> Iterator[tuple[Frame, float]]:
    """A screen recording shows a frame until the next, whatever duration it states."""
    last = None
    for frame in frames:
        reached(frame.time)
        if last:
            yield last, frame.time
        last = frame
    if last:
        yield last, last.time + last.duration
