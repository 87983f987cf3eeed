"""Shots in a form that every browser plays."""

from pathlib import Path

from extractors.frames import Span
from pipeline.digests import fingerprint
from pipeline.exporting.cache import FileCache
from pipeline.exporting.cutting import Quality, cut
from pipeline.exporting.footage import open_footage
from pipeline.exporting.sources import Sources
from pipeline.exporting.stopping import Check
from pipeline.search.results import Hit

QUALITY = Quality(crf=24, preset="veryfast", short_side=540, layouts="stereo")
MOST_SECONDS = 120  # a whole film may be one shot
CACHE = FileCache("previews", ".mp4", most_bytes=2 * 10**9)


def preview(sources: Sources, hit: Hit, check: Check) -> Path:
    """Of a shot that is too long to cut whole, it starts at the hit's part."""
    skipped = 0.0
    if hit.part and hit.start is not None and (hit.end or 0) - hit.start > MOST_SECONDS:
        skipped = max(0.0, hit.part.start - hit.start)

    def write(out: Path) -> None:
        video, span = sources.locate(hit)
        start = span.start + skipped
        with open_footage(video, check) as footage:
            cut(footage, Span(start, min(span.end, start + MOST_SECONDS)), out, QUALITY)

    return CACHE.file(fingerprint([sources.content_name(hit), hit.start, hit.end, skipped]), write)
