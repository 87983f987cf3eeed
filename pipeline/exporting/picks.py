"""Find the footage that a user's file of picks means."""

import re
from pathlib import Path

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.common.results import Hit
from shotseek.pipeline.exporting.resolving import resolve
from shotseek.pipeline.exporting.video_files import VideoFiles
from shotseek.pipeline.formats.picks import STANDARD_INPUT, read_picks

MOST_WARNINGS = 10


def resolve_picks(path: Path | None, video_files: VideoFiles) -> list[Hit]:
    """With no `path`, from standard input."""
    name, hits, doubts = path or STANDARD_INPUT, [], []
    for where, pick in read_picks(path, video_files.shots):
        warnings: list[str] = []
        try:
            hits.append(resolve(video_files, pick, warnings.append))
        except InputError as error:
            said = re.sub("^The ", "the ", str(error))
            raise type(error)(f"{name}, {where}: {said}") from None
        doubts += [f"{name}, {where}: {warning}" for warning in warnings]
    if not hits:
        raise InputError(f"{name} names no shot.")
    for doubt in doubts[:MOST_WARNINGS]:
        log.warning("%s", doubt)
    if len(doubts) > MOST_WARNINGS:
        log.warning("There is such a doubt about %d more picks.", len(doubts) - MOST_WARNINGS)
    return hits
