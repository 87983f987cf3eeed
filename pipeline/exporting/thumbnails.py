"""Pictures of a hit: the store's thumbnail, or one of another moment, read from the source."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from shotseek.extractors.frames import Frame, Picture, Span
from shotseek.pipeline.common.digests import fingerprint
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.results import Hit
from shotseek.pipeline.exporting.cache import FileCache
from shotseek.pipeline.exporting.resolving import is_whole_shot, within_video
from shotseek.pipeline.exporting.stopping import Check
from shotseek.pipeline.exporting.video_files import VideoFiles

if TYPE_CHECKING:
    from shotseek.pipeline.exporting.footage import Footage

CACHE = FileCache("thumbnails", ".jpg", most_bytes=50 * 10**6)


def thumbnail(video_files: VideoFiles, hit: Hit, at: float | None, check: Check) -> bytes:
    """With no time `at`, a hit's part or its edited times say what to show."""
    if hit.start is not None and hit.end is not None:
        if at is not None:
            at = within_video(video_files, hit, "time", at)
        elif hit.part:
            at = (max(hit.start, hit.part.start) + min(hit.end, hit.part.end)) / 2
        elif not is_whole_shot(video_files.shots, hit):
            at = (hit.start + hit.end) / 2
        if at is not None:
            with suppress(InputError, OSError):  # the source is offline, or the cache is full
                return _cached(video_files, hit, round(at, 3), check).read_bytes()
    return video_files.shots.thumbnail(hit.shot)


def _cached(video_files: VideoFiles, hit: Hit, at: float, check: Check) -> Path:
    def write(out: Path) -> None:
        out.write_bytes(_jpeg(video_files.file(hit), at, check))

    return CACHE.file(fingerprint([video_files.content_name(hit), at]), write)


def _jpeg(path: Path, at: float, check: Check) -> bytes:
    from shotseek.extractors.errors import DecodeError
    from shotseek.extractors.thumbnails import as_jpeg, thumbnail_size
    from shotseek.pipeline.exporting.footage import open_footage

    with open_footage(path, check) as footage:
        span, frame = Span(at, at + 0.001), None
        if footage.can_seek(span):
            with suppress(DecodeError):
                [frame] = footage.frames(span, seek=True)
        if not frame:
            [frame] = footage.frames(span, seek=False)
        return as_jpeg(rgb_of(footage, frame, thumbnail_size(frame)))


def rgb_of(footage: "Footage", frame: Frame, size: tuple[int, int]) -> Picture:
    import av
    from av.video.reformatter import Colorspace

    width, height = (max(2, side // 2 * 2) for side in size)
    planes = frame.render(width, height).reshape(-1, width)
    matrix = Colorspace.ITU601 if footage.is_bt601 else Colorspace.ITU709
    picture = av.VideoFrame.from_ndarray(planes, "yuv420p")
    return picture.to_ndarray(format="rgb24", src_colorspace=matrix).astype("uint8", copy=False)
