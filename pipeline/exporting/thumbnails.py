"""Pictures of a hit: the store's thumbnail, or one of another moment, read from the source."""

import io
from contextlib import suppress
from pathlib import Path

from pipeline.digests import fingerprint
from pipeline.errors import InputError
from pipeline.exporting.cache import FileCache
from pipeline.exporting.resolving import is_whole_shot, within_video
from pipeline.exporting.sources import Sources
from pipeline.exporting.stopping import Check
from pipeline.search.results import Hit

SIDE = 256  # as the store's have
CACHE = FileCache("thumbnails", ".jpg", most_bytes=50 * 10**6)


def thumbnail(sources: Sources, hit: Hit, at: float | None, check: Check) -> bytes:
    """With no time `at`, a hit's part or its edited times say what to show."""
    if hit.start is not None and hit.end is not None:
        if at is not None:
            at = within_video(sources, hit, "time", at)
        elif hit.part:
            at = (max(hit.start, hit.part.start) + min(hit.end, hit.part.end)) / 2
        elif not is_whole_shot(sources.shots, hit):
            at = (hit.start + hit.end) / 2
        if at is not None:
            with suppress(InputError, OSError):  # the source is offline, or the cache is full
                return _cached(sources, hit, round(at, 3), check).read_bytes()
    return sources.shots.thumbnail(hit.shot)


def _cached(sources: Sources, hit: Hit, at: float, check: Check) -> Path:
    def write(out: Path) -> None:
        out.write_bytes(_jpeg(sources.file(hit), at, check))

    return CACHE.file(fingerprint([sources.content_name(hit), at]), write)


def _jpeg(path: Path, at: float, check: Check) -> bytes:
    import av
    from av.video.reformatter import Colorspace

    from extractors.errors import DecodeError
    from extractors.frames import Span
    from pipeline.exporting.footage import open_footage

    with open_footage(path, check) as footage:
        span, frame = Span(at, at + 0.001), None
        if footage.can_seek(span):
            with suppress(DecodeError):
                [frame] = footage.frames(span, seek=True)
        if not frame:
            [frame] = footage.frames(span, seek=False)
        ratios = (frame.aspect, 1 / frame.aspect)
        width, height = (max(2, round(SIDE * min(1, ratio) / 2) * 2) for ratio in ratios)
        planes = frame.render(width, height).reshape(-1, width)
    matrix = Colorspace.ITU601 if footage.is_bt601 else Colorspace.ITU709
    picture = av.VideoFrame.from_ndarray(planes, "yuv420p").to_image(src_colorspace=matrix)
    picture.save(jpeg := io.BytesIO(), "JPEG", quality=75)
    return jpeg.getvalue()
