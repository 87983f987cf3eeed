"""Where a span of a DVD title lies in its files. An editor opens each as a video of its own."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import av

from shotseek.extractors import dvd
from shotseek.extractors.decoders import containers
from shotseek.extractors.decoders.clock import Clock
from shotseek.extractors.decoders.pyav import SPLICE_SECONDS


@dataclass(frozen=True)
class Piece:
    """All count frames."""

    path: Path
    start: int  # within that file
    count: int
    length: int  # of the file


def first_frames(path: Path, rate: float) -> dict[Path, int]:
    """For each file, the title's frame that it starts with: its first key frame."""
    parts = dvd.parts_of(path)
    found = {path: 0}
    if len(parts) == 1:
        return found
    later = list(zip(parts, dvd.Joined(parts).starts, strict=False))[1:]
    for place, time in _key_frames(path, 1 / rate):
        if reached := [part for part, start in later if start <= place]:
            found[reached[-1]], later = round(time * rate), later[len(reached) :]
        if not later:
            break
    return found


def _key_frames(path: Path, frame_seconds: float) -> Iterator[tuple[int, float]]:
    """The byte and the time of each. The title's clock may start anew, so all of it is read."""
    clock, origin, place = Clock(SPLICE_SECONDS), None, 0
    # PyAV raises IndexError at the end of a file in which a stream appeared midway.
    with containers.open_video(path) as (container, stream), suppress(av.FFmpegError, IndexError):
        tick = float(stream.time_base or 0)
        for packet in container.demux(stream):
            time = clock.time(None if packet.dts is None else packet.dts * tick, frame_seconds)
            place = packet.pos or place
            if packet.is_keyframe and packet.size:
                if packet.pts is not None and packet.dts is not None:
                    time += (packet.pts - packet.dts) * tick  # it is shown after it is decoded
                origin = time if origin is None else origin
                yield place, time - origin


def pieces(firsts: dict[Path, int], start: int, count: int, length: int) -> Iterator[Piece]:
    """Of `count` frames from `start`, in a video of `length`. An ordinary video gives one."""
    ends = [*list(firsts.values())[1:], max(length, start + count)]
    for (path, first), end in zip(firsts.items(), ends, strict=True):
        if (begin := max(start, first)) < (stop := min(start + count, end)):
            yield Piece(path, begin - first, stop - begin, end - first)
