"""Turn a stream of frames into samples, for shots that are given or for a whole video."""

import heapq
import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from shotseek.extractors import sampling
from shotseek.extractors.frames import Frame, Span

Unit = Literal["frame", "clip"]

# What a backbone is shown: its unit at the full rate, or only the frames that add something.
View = Literal[Unit, "key frame"]


class Sample(NamedTuple):
    """The `position`th picture that a shot gives to the backbones that take `unit`."""

    unit: Unit
    shot: int
    position: int


def sample_given(
    frames: Iterable[Frame], spans: Sequence[Span], units: Iterable[Unit]
) -> Iterator[tuple[Sample, Frame]]:
    """Sample known shots, which may overlap, leave gaps or come in any order."""

    def wanted(unit: Unit, shot: int) -> Iterator[tuple[float, Sample]]:
        times = sampling.frame_times if unit == "frame" else sampling.clip_times
        for position, time in enumerate(times(spans[shot])):
            yield time, Sample(unit, shot, position)

    each = (wanted(unit, shot) for unit in units for shot in range(len(spans)))
    return sampling.on_screen(frames, heapq.merge(*each))


def sample_whole(frames: Iterable[Frame]) -> Iterator[tuple[Sample, Frame]]:
    """What `sample_given` takes of one shot that ends with the video, holding under a second."""
    recent: deque[Frame] = deque()
    taken = 0

    def take(span: Span, count: int) -> Iterator[tuple[Sample, Frame]]:
        nonlocal taken
        positions, taken = range(taken, count), max(taken, count)
        wanted = ((sampling.frame_time(span, at), Sample("frame", 0, at)) for at in positions)
        return sampling.on_screen(recent, wanted)

    for frame in frames:
        recent.append(frame)
        yield from take(Span(0.0, frame.time), int(frame.time / sampling.STEP))
        while len(recent) > 1 and recent[1].time <= taken * sampling.STEP:
            recent.popleft()
    whole = Span(0.0, recent[-1].time + recent[-1].duration)
    yield from take(whole, sampling.frame_count(whole))


def first_rows(spans: Sequence[Span], unit: Unit) -> list[int]:
    """Where each shot's rows begin in a video's features, and last the number of rows."""
    count = sampling.frame_count if unit == "frame" else sampling.clip_count
    return list(itertools.accumulate(map(count, spans), initial=0))
