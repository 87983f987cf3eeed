"""Tell whether a place holds a source: a drive may be away, elsewhere, or swapped for another."""

import hashlib
import heapq
import os
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from shotseek.extractors.remote import RemotePath, locate
from shotseek.operating_system import drive_in, folder_mark, is_address, mounted_drives
from shotseek.pipeline.common.reports import SourceStatus
from shotseek.pipeline.sources.source import listed_path
from shotseek.pipeline.store.origin import Landmark, SourceRecord
from shotseek.pipeline.store.shot_table import Video

LANDMARKS, SAMPLE_BYTES = 8, 1 << 16
SAMPLED_PATHS = 200
MOST_OF_A_SIZE = 20  # some cameras cut all of their files to one size
LOOK_SECONDS, REMOTE_LOOK_SECONDS = 5, 20  # a network drive that is gone may never answer
MISSING, EMPTY, OTHER = "is not there", "is empty", "holds other videos"


def mark_of(root: str) -> str | None:
    """An address is never that of another drive."""
    return None if is_address(root) else folder_mark(Path(root))


def is_in_place(source: SourceRecord, mark: str | None, among: Sequence[SourceRecord]) -> bool:
    """Whether the folder with this mark is surely the source's, whatever it holds now.

    A store's only source may have been made anew on its drive, as the first release allowed.
    """
    if not (source.mark and mark):
        return True
    if len(among) == 1:
        return drive_in(source.mark) == drive_in(mark)
    return source.mark == mark


def has_moved_to(place: str, source: SourceRecord, paths: Sequence[str]) -> bool:
    """Only the very folder may lack some of the videos, since any other may be an older copy."""
    if not (source.landmarks and holds(place, source, paths)):
        return False
    with suppress(OSError):
        if source.mark and source.mark == mark_of(place):
            return True
    return holds(place, source, paths, wholly=True)


def _sample(file: Path) -> tuple[int, str]:
    size = file.stat().st_size
    with file.open("rb") as opened:
        opened.seek(max(0, size - SAMPLE_BYTES) // 2)
        return size, hashlib.sha256(opened.read(SAMPLE_BYTES)).hexdigest()[:16]


def _size(file: Path) -> int | None:
    with suppress(OSError):
        return file.stat().st_size if file.is_file() else None
    return None


def _is_landmark(file: Path, landmark: Landmark) -> bool:
    with suppress(OSError):
        return _size(file) == landmark.size and _sample(file) == landmark[2:]
    return False


def with_landmarks(
    source: SourceRecord, videos: Sequence[Video], files: Mapping[str, Path]
) -> SourceRecord:
    """`videos` are all of its own. `files` has those that can be read now, by their ids."""
    known, landmarks = {each[:2]: each for each in source.landmarks}, []
    for video in heapq.nsmallest(LANDMARKS, videos, lambda video: video.key or ""):
        names = (video.path or "").removeprefix(source.prefix), video.key or ""
        if names in known:
            landmarks.append(known[names])
        elif video.id in files:
            with suppress(OSError):
                landmarks.append(Landmark(*names, *_sample(files[video.id])))
    return replace(source, videos=len(videos), landmarks=tuple(landmarks))


def holds(place: str, source: SourceRecord, paths: Sequence[str], wholly: bool = False) -> bool:
    """Whether over half of the source's videos, or all, are there. `paths` are theirs under it."""
    root = listed_path(place)
    if _size(root) is not None:
        root, paths = root.parent, paths if [*paths] == [root.name] else ()
    found = [each for each in source.landmarks if _size(root / each.path) is not None]
    same = sum(_is_landmark(root / each.path, each) for each in found)
    if not paths or (source.landmarks and 2 * same <= len(found)):
        return False
    if wholly:
        return all(_size(root / path) is not None for path in paths)
    some = paths[:: 1 + len(paths) // SAMPLED_PATHS]
    return 2 * sum(_size(root / path) is not None for path in some) > len(some)


def holds_renamed(files: Iterable[Path], source: SourceRecord) -> bool:
    by_size: dict[int | None, list[Path]] = {}
    for file in files:
        by_size.setdefault(_size(file), []).append(file)
    same = sum(
        any(_is_landmark(file, each) for file in by_size.get(each.size, [])[:MOST_OF_A_SIZE])
        for each in source.landmarks
    )
    return 2 * same > len(source.landmarks)


def places_to_look(source: SourceRecord) -> Iterator[str]:
    """Where it would lie if its drive were one of those that are mounted."""
    parts = () if is_address(source.place) else Path(source.place).parts[1:]
    for drive in mounted_drives() if parts else ():
        for start in range(1, len(parts) + 1):
            if os.path.exists(place := drive.joinpath(*parts[start:])):
                yield str(place)


def trouble_with(source: SourceRecord, among: Sequence[SourceRecord]) -> str | None:
    """Why its videos cannot be played now, from a quick look. It follows the source's place."""
    place = locate(source.place)
    try:
        if isinstance(place, RemotePath):
            place.ask(lambda system, name: system.info(name), patient=False)
            return None
        if place.is_file():
            return None
        with os.scandir(place) as entries:
            if source.videos and all(entry.name[0] == "." for entry in entries):
                return EMPTY
    except FileNotFoundError:
        return MISSING
    except OSError as error:
        return f"cannot be listed: {error.strerror}"
    if not source.landmarks or is_in_place(source, mark_of(source.root), among):
        return None
    return (
        None if any(_is_landmark(place / each.path, each) for each in source.landmarks) else OTHER
    )


def advice(source: SourceRecord, trouble: str) -> str:
    if is_address(source.place):
        return f"The source {source.name} is out of reach: {source.place} {trouble}."
    return f"Connect the drive that holds {source.name}: {source.place} {trouble}."


def status_of(source: SourceRecord, trouble: str | None) -> SourceStatus:
    said = advice(source, trouble) if trouble else None
    return SourceStatus(source.name, source.place, source.videos, not trouble, said)


def look_at(sources: Sequence[SourceRecord]) -> list[SourceStatus]:
    troubles: list[str | None] = ["does not answer"] * len(sources)

    def look(number: int) -> None:
        troubles[number] = trouble_with(sources[number], sources)

    is_remote = any(is_address(each.place) for each in sources)
    threads = [threading.Thread(target=look, args=[n], daemon=True) for n in range(len(sources))]
    deadline = time.monotonic() + (REMOTE_LOOK_SECONDS if is_remote else LOOK_SECONDS)
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(deadline - time.monotonic())
    return [*map(status_of, sources, troubles)]
