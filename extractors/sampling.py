"""Which moments of a shot the networks see, and which frame is on screen at each."""

import math
from collections.abc import Iterable, Iterator
from typing import TypeVar

from shotseek.extractors.frames import Frame, Span

FRAMES_PER_SECOND = 2
CLIP_FRAMES = 32
CLIP_SECONDS = 2.56

STEP = 1 / FRAMES_PER_SECOND
# Keeps rounding from deciding which side of a frame's or a step's edge a time falls on.
EPSILON = 1e-6
# Shot lists round their times, so a clip stays this far inside its shot.
EDGE_SECONDS = 0.004

Tag = TypeVar("Tag")


def frame_count(span: Span) -> int:
    return max(1, int((span.end - span.start) / STEP + 0.5 + EPSILON))


def frame_time(span: Span, index: int) -> float:
    """The middle of the shot's `index`th step, or of what is left of the last one.

    Steps count from the start, so all but the last are known before the shot's end is. That lets
    a whole video be sampled in one pass.
    """
    start = span.start + index * STEP
    return (start + min(start + STEP, span.end)) / 2


def clip_count(span: Span) -> int:
    return max(1, math.ceil((span.end - span.start) / CLIP_SECONDS - EPSILON))


def frame_times(span: Span) -> Iterator[float]:
    return (frame_time(span, index) for index in range(frame_count(span)))


def clip_times(span: Span) -> Iterator[float]:
    """CLIP_FRAMES even times in each of the shot's equal windows, one window after another."""
    length = span.end - span.start
    count = clip_count(span) * CLIP_FRAMES
    edge = min(EDGE_SECONDS, length / 2)
    for index in range(count):
        yield span.start + min(max((index + 0.5) * length / count, edge), length - edge)


def on_screen(
    frames: Iterable[Frame], wanted: Iterable[tuple[float, Tag]]
) -> Iterator[tuple[Tag, Frame]]:
    """Pair each wanted time, in rising order, with the frame shown then, or with the last one."""
    upcoming = iter(frames)
    shown, following = next(upcoming), next(upcoming, None)
    for time, tag in wanted:
        while following is not None and following.time <= time + EPSILON:
            shown, following = following, next(upcoming, None)
        yield tag, shown
