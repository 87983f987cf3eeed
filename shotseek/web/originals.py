"""Whether a browser can be given a video's own file, and a time in it."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from fastapi.responses import FileResponse, Response, StreamingResponse

from shotseek.extractors.decoders.containers import open_video, stated_rate
from shotseek.extractors.decoders.packets import MP4
from shotseek.extractors.decoders.transparency import has_hidden_alpha
from shotseek.extractors.errors import DecodeError
from shotseek.extractors.remote import RemotePath
from shotseek.pipeline.exporting.ranges import answer_range

MEDIA_TYPES = {MP4: "video/mp4", "matroska,webm": "video/webm"}
# A browser that lacks one of these says so, and the page then asks for the preview.
PICTURES = ("h264", "vp8", "vp9", "av1")
# A browser that lacks a sound's codec says nothing, and plays without it.
SOUNDS = ("aac", "mp3", "opus", "vorbis", "flac")
SLACK_SECONDS = 0.1  # a header's length may leave out the last frame's


@lru_cache(maxsize=1024)
def _playable(path: Path, size: int, modified: int) -> tuple[str, float] | None:
    """Its media type, and its length by its header."""
    with open_video(path) as (container, stream):
        codec, sounds = stream.codec_context, [s.codec_context for s in container.streams.audio]
        is_common = (
            container.format.name in MEDIA_TYPES
            and len(container.streams.video) == 1
            and len(sounds) <= 1  # a browser would play the first, which may be silent
            and not has_hidden_alpha(stream)  # and show dark letters on black
            and codec.codec.canonical_name in PICTURES
            and codec.pix_fmt in ("yuv420p", "yuvj420p")
            and all(each and each.codec.canonical_name in SOUNDS for each in sounds)
        )
        # Our times count from the first frame. Browsers differ over late clocks and edit lists.
        if not is_common or stream.start_time != 0 or not container.duration:
            return None
        if any(entry.is_discard for entry in stream.index_entries):
            return None
        return MEDIA_TYPES[container.format.name], container.duration / 1e6


def response(path: Path, wanted_range: str | None) -> Response:
    kind = media_type(path, 0) or "video/x-unknown"  # never by its name, or it could be a page
    if not isinstance(path, RemotePath):
        return FileResponse(path, media_type=kind)
    status, headers, blocks = answer_range(path, wanted_range)
    return StreamingResponse(blocks, status, headers, kind)


def media_type(path: Path, until: float) -> str | None:
    """None unless browsers play the file, on the store's clock, as far as `until` seconds."""
    try:
        status = path.stat()
        found = _playable(path, status.st_size, status.st_mtime_ns)
    except (OSError, DecodeError):
        return None
    # A browser stops at the first of several recordings that were joined.
    return found[0] if found and until <= found[1] + SLACK_SECONDS else None


def frame_rate(path: Path) -> float | None:
    with suppress(OSError, DecodeError), open_video(path) as (_, stream):
        return float(stated_rate(stream) or 0) or None
    return None
