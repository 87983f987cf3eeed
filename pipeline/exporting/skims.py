"""A few small pictures from across a shot, in one JPEG, to show as the mouse moves over it.

Nobody asked for one on purpose, so it must cost little. Key frames decode alone, and are taken if
the shot has enough. Otherwise the shot is read through, unless that is too much work.
"""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from shotseek.extractors.frames import Frame, Picture, Span
from shotseek.pipeline.common.digests import fingerprint
from shotseek.pipeline.common.errors import ShotseekError
from shotseek.pipeline.common.results import Hit
from shotseek.pipeline.exporting.cache import FileCache
from shotseek.pipeline.exporting.stopping import Check
from shotseek.pipeline.exporting.thumbnails import rgb_of
from shotseek.pipeline.exporting.video_files import VideoFiles

if TYPE_CHECKING:
    from shotseek.pipeline.exporting.footage import Footage

PICTURES = 8  # the page's skimming.js has this too
SIDE = 320
FEWEST_KEY_FRAMES = 4
MOST_PIXELS = 2 * 10**9  # to decode: about 1,000 frames of full HD
CACHE = FileCache("skims", ".jpg", most_bytes=200 * 10**6)


def skim(video_files: VideoFiles, hit: Hit, check: Check) -> bytes:
    def write(out: Path) -> None:
        from shotseek.extractors.thumbnails import as_jpeg

        out.write_bytes(as_jpeg(_side_by_side(_pictures(*video_files.locate(hit), check))))

    name = fingerprint([video_files.content_name(hit), hit.start, hit.end])
    return CACHE.file(name, write).read_bytes()


def _pictures(path: Path, span: Span, check: Check) -> list[Picture]:
    from shotseek.extractors.decoders.containers import open_video
    from shotseek.pipeline.exporting.footage import open_footage

    shares = [(n + 0.5) / PICTURES for n in range(PICTURES)]
    times = [span.start + share * (span.end - span.start) for share in shares]
    with open_footage(path, check) as footage:
        keys = _key_frames(footage, times, check) if footage.can_seek(span) else {}
        inside = [time for time in keys if span.start <= time < span.end]
        if len(inside) >= FEWEST_KEY_FRAMES:
            return [keys[min(inside, key=lambda key: abs(key - time))] for time in times]
        with open_video(path) as (_, stream):
            pixels_a_second = stream.width * stream.height * footage.rate
        if (times[-1] - min(keys, default=0)) * pixels_a_second > MOST_PIXELS:
            raise ShotseekError(f"Skimming this shot would take too much decoding of {path}.")
        numbers = [int(share * footage.frame_count(span)) for share in shares]
        pictures = []
        for number, frame in enumerate(footage.frames(span, seek=bool(keys))):
            if number in numbers:
                pictures += [_small(footage, frame)] * numbers.count(number)
            if number == numbers[-1]:
                break
        return pictures


def _key_frames(footage: "Footage", times: list[float], check: Check) -> dict[float, Picture]:
    """The last before each of these times, by their own times. Empty if seeking fails."""
    import av

    from shotseek.extractors.decoders.containers import open_video
    from shotseek.extractors.decoders.rendering import is_on_its_side
    from shotseek.pipeline.exporting.planes import PlaneRenderer

    found, render = {}, PlaneRenderer(footage.is_bt601).render
    with suppress(av.FFmpegError, StopIteration), open_video(footage.path) as (container, stream):
        for wanted in times:
            check()
            container.seek(int((footage.origin + wanted) / (stream.time_base or 1)), stream=stream)
            frame = next(container.decode(stream))
            if (time := frame.time - footage.origin) not in found:
                aspect = frame.width / frame.height * float(stream.sample_aspect_ratio or 1)
                aspect = 1 / aspect if is_on_its_side(frame) else aspect
                found[time] = _small(footage, Frame(time, 0, aspect, partial(render, frame)))
        return found
    return {}


def _small(footage: "Footage", frame: Frame) -> Picture:
    width, height = (round(SIDE * min(1, ratio)) for ratio in (frame.aspect, 1 / frame.aspect))
    return rgb_of(footage, frame, (width, height))


def _side_by_side(pictures: list[Picture]) -> Picture:
    """In the first one's size, since a video may change its shape midway."""
    from PIL import Image

    size = pictures[0].shape[1], pictures[0].shape[0]
    return np.hstack([np.asarray(Image.fromarray(each).resize(size)) for each in pictures])
