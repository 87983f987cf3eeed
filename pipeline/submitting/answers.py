"""Footage as DRES names it: a media item, and milliseconds."""

from pathlib import PurePosixPath
from typing import NamedTuple

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.results import Hit
from shotseek.pipeline.exporting.resolving import is_whole_shot, resolve, within_video
from shotseek.pipeline.exporting.video_files import VideoFiles
from shotseek.pipeline.sources.v3c import USUAL_FRAME_SECONDS


class Footage(NamedTuple):
    item: str
    start: int
    end: int


def footage_of(video_files: VideoFiles, pick: Hit | str, at: float | None) -> Footage:
    """A shot runs to its last frame and not to the cut, as DRES wants all of it in the target."""
    hit, shots = resolve(video_files, pick), video_files.shots
    if hit.start is None or hit.end is None:
        raise InputError(
            f"{hit.shot} was imported without its video, so it has no times to submit: "
            "index the videos into the same store."
        )
    number = shots.table.video_of[row := shots.row(hit.shot)]
    # DRES names an item after its file, so V3C's videos/00001/00001.mp4 is 00001.
    item = PurePosixPath(shots.table.videos[number].path or hit.video).stem
    if at is not None:
        moment = round(1000 * within_video(video_files, hit, "frame", at))
        return Footage(item, moment, moment)
    start, end = hit.start, hit.end
    if is_whole_shot(shots, hit):  # rounding twice could put it a millisecond out
        start, end = float(shots.table.starts[row]), float(shots.table.ends[row])
    rate = shots.generation.facts[number].rate
    last = max(start, end - (1 / rate if rate else USUAL_FRAME_SECONDS))
    return Footage(item, round(1000 * start), round(1000 * last))
