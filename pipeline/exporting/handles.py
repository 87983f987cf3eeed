"""Room to trim, before and after a shot."""

from contextlib import suppress
from dataclasses import replace

from shotseek.extractors.facts import Facts
from shotseek.pipeline.common.errors import NotFoundError
from shotseek.pipeline.common.results import Hit
from shotseek.pipeline.exporting.video_files import VideoFiles


def facts_of(video_files: VideoFiles, hit: Hit) -> Facts:
    """From the store, so the video may be offline."""
    shots = video_files.shots
    return shots.generation.facts[shots.table.video_of[shots.row(hit.shot)]]


def with_handles(video_files: VideoFiles, hit: Hit, seconds: float) -> Hit:
    """They are whole frames, so that both are as long, and every format gets the same ones."""
    if not seconds or hit.start is None or hit.end is None:
        return hit
    if rate := facts_of(video_files, hit).rate:
        seconds = int(seconds * rate + 0.5) / rate
    if hit.end + seconds > (length := video_files.shots.last_end(hit.shot)):
        with suppress(NotFoundError):  # only the file tells what follows the last shot
            length = video_files.seconds(hit)
    start, end = max(0.0, hit.start - seconds), max(hit.end, min(hit.end + seconds, length))
    return replace(hit, start=round(start, 3), end=round(end, 3))
