"""A video file's facts, from its header."""

import re
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer

from shotseek.extractors import vitals
from shotseek.extractors.decoders import boxes, containers, tags
from shotseek.extractors.decoders.packets import MP4
from shotseek.extractors.decoders.rendering import is_on_its_side
from shotseek.extractors.facts import Facts


def read_facts(path: Path) -> Facts:
    with containers.open_video(path) as (container, stream):
        vitals.step(path)
        found = containers.tags_of(container)
        if container.format.name == MP4:
            with path.open("rb") as file:
                found = boxes.makers_tags(file) | found
                is_turned = boxes.is_on_its_side(file, stream.id)
        else:
            is_turned = container.format.name == "matroska,webm" and _is_turned(container, stream)
        latitude, longitude = tags.position(found) or (None, None)
        width, height = _shown_size(stream, is_turned) or (None, None)
        rate = containers.stated_rate(stream)
        return Facts(
            recorded=tags.recorded(found),
            camera=tags.camera(found),
            latitude=latitude,
            longitude=longitude,
            width=width,
            height=height,
            rate=float(rate) if rate else None,
            timecode=start_timecode(path, container, rate),
            has_sound=bool(container.streams.audio),
        )


def start_timecode(path: Path, container: InputContainer, rate: Fraction | None) -> str | None:
    """At the video's `rate`. FFmpeg gives it at its track's, which may be 30 for a video at 60."""
    timecode = containers.tags_of(container).get("timecode")
    match = re.fullmatch(r"(.+[:;])(\d{2,3})", timecode or "")
    if not (match and rate and container.format.name == MP4):
        return timecode
    with path.open("rb") as file:
        labels = round(boxes.timecode_rate(file) or 0)
    return f"{match[1]}{int(match[2]) * round(rate) // labels:02}" if labels else timecode


def _is_turned(container: InputContainer, stream: av.VideoStream) -> bool:
    """PyAV tells it only of a frame, so the first is decoded."""
    with suppress(av.FFmpegError, IndexError):
        packet = next(container.demux(stream), None)
        return any(map(is_on_its_side, [*stream.decode(packet), *stream.decode(None)]))
    return False


def _shown_size(stream: av.VideoStream, is_turned: bool) -> tuple[int, int] | None:
    width, height, pixel = stream.width, stream.height, stream.sample_aspect_ratio or 1
    if not width or not height:
        return None
    return (round(height / pixel), width) if is_turned else (round(width * pixel), height)
