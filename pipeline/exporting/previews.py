"""A cache of shots in a form that every browser plays."""

import os
import time
from contextlib import suppress
from pathlib import Path

from extractors.frames import Span
from pipeline.digests import cache_folder, fingerprint
from pipeline.exporting.cutting import Quality, cut
from pipeline.exporting.footage import open_footage
from pipeline.exporting.sources import Sources
from pipeline.store.locks import take

QUALITY = Quality(crf=24, preset="veryfast", short_side=540, layouts="stereo")
MOST_SECONDS = 120  # a whole film may be one shot
MOST_BYTES = 2 * 10**9
IN_USE_SECONDS = 60  # one that was just handed out may not have been opened yet
LANES = 8  # each has a lock and a draft, so no more than this many are cut at once


def preview(sources: Sources, shot: str) -> Path:
    row = sources.shots.row(shot)
    hit, key = sources.shots.hit(row), int(sources.shots.table.keys[row])
    name = fingerprint([key, hit.path, hit.start, hit.end])
    folder = cache_folder() / "previews"
    if _renewed(path := folder / f"{name}.mp4"):
        return path
    video, (start, end) = sources.locate(shot)
    folder.mkdir(parents=True, exist_ok=True)
    lane = folder / f"lane-{int(name, 16) % LANES}"
    turn = take(lane, wait=True)
    assert turn
    with turn:
        if not _renewed(path):
            draft = lane.with_suffix(".draft")
            with open_footage(video) as footage:
                cut(footage, Span(start, min(end, start + MOST_SECONDS)), draft, QUALITY)
            draft.replace(path)
            _trim(folder)
    return path


def _renewed(path: Path) -> bool:
    with suppress(FileNotFoundError):
        os.utime(path)
        return True
    return False


def _trim(folder: Path) -> None:
    """Those that were asked for least recently go first."""
    found = []
    for path in folder.glob("*.mp4"):
        with suppress(FileNotFoundError):  # another lane is trimming too
            found.append((path.stat(), path))
    total = 0
    for status, path in sorted(found, key=lambda each: -each[0].st_mtime):
        total += status.st_size
        with suppress(FileNotFoundError):
            if total > MOST_BYTES and path.stat().st_mtime < time.time() - IN_USE_SECONDS:
                path.unlink()
