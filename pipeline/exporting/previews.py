"""Shots in a form that every browser plays."""

from pathlib import Path

from shotseek.extractors.frames import Span
from shotseek.pipeline.common.digests import fingerprint
from shotseek.pipeline.common.results import Hit
from shotseek.pipeline.exporting.cache import FileCache
from shotseek.pipeline.exporting.cutting import Quality, cut
from shotseek.pipeline.exporting.footage import open_footage
from shotseek.pipeline.exporting.stopping import Check
from shotseek.pipeline.exporting.video_files import VideoFiles

QUALITY = Quality(crf=24, preset="veryfast", short_side=540, layouts="stereo")
MOST_SECONDS = 120  # a whole film may be one shot
CACHE = FileCache("previews", ".mp4", most_bytes=2 * 10**9)


def preview(video_files: VideoFiles, hit: Hit, check: Check) -> Path:
    """Of a shot that is too long to cut whole, it starts at the hit's part."""
    skipped = 0.0
    if hit.part and hit.start is not None and (hit.end or 0) - hit.start > MOST_SECONDS:
        skipped = max(0.0, hit.part.start - hit.start)

    def write(out: Path) -> None:
        video, span = video_files.locate(hit)
        start = span.start + skipped
        with open_footage(video, check) as footage:
            cut(footage, Span(start, min(span.end, start + MOST_SECONDS)), out, QUALITY)

    return CACHE.file(
        fingerprint([video_files.content_name(hit), hit.start, hit.end, skipped]), write
    )
