"""Open a video file, pick its stream, and read what its header says."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer

from extractors.errors import DecodeError


@contextmanager
def open_video(
    path: Path, hwaccel: HWAccel | None = None
) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """Whatever PyAV raises over one odd file, while it is open too, becomes a `DecodeError`."""
    try:
        # An absolute path cannot be taken for a protocol, and a playlist may not fetch anything.
        with av.open(
            str(path.absolute()),
            hwaccel=hwaccel,
            metadata_errors="ignore",
            container_options={"protocol_whitelist": "file"},
        ) as container:
            yield container, _main_stream(container)
    except DecodeError:
        raise
    except av.FFmpegError as error:
        raise DecodeError(f"cannot be opened: {error.strerror}") from error
    except Exception as error:
        raise DecodeError(f"cannot be decoded: {type(error).__name__}: {error}") from error


def _main_stream(container: InputContainer) -> av.VideoStream:
    """The longest video stream that is not a cover picture."""
    cover = av.stream.Disposition.attached_pic
    streams = [stream for stream in container.streams.video if not stream.disposition & cover]
    if not streams:
        raise DecodeError("has no video stream")
    stream = max(streams, key=stream_seconds)
    if stream.codec_context is None:
        raise DecodeError("has a video codec that FFmpeg cannot decode")
    return stream


def stream_seconds(stream: av.VideoStream) -> float:
    """0 if the header does not say."""
    tick = float(stream.time_base or 0)
    # Matroska keeps the time at which a stream ends in a tag.
    if tag := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
        hours, minutes, seconds = map(float, tag.groups())
        tagged = hours * 3600 + minutes * 60 + seconds - (stream.start_time or 0) * tick
    else:
        tagged = 0.0
    return max((stream.duration or 0) * tick or tagged, 0.0)


def stated_seconds(path: Path) -> float:
    """The length in the file's header, 0 if it has none. Good for planning, not for sampling."""
    with open_video(path) as (container, stream):
        return stream_seconds(stream) or (container.duration or 0) / av.time_base
