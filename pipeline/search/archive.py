"""A generation's videos by the folders that they lie in. This needs no model, and no source."""

import posixpath
import re
from collections import defaultdict
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from shotseek.pipeline.common.overviews import FolderEntry, FolderListing
from shotseek.pipeline.common.paths import composed
from shotseek.pipeline.search.query import check_count
from shotseek.pipeline.search.shot_lookup import ShotLookup
from shotseek.pipeline.sources.files import printable

REMEMBERED = 16  # folders, so that a further page costs only its own entries


class _Group(NamedTuple):
    kind: Literal["folder", "video"]
    name: str
    videos: list[int]


def _as_people_sort(name: str) -> list[str | tuple[int, str]]:
    """So that "day 2" comes before "Day 10"."""
    pieces = re.split("0*([0-9]+)", name.casefold())
    return [(len(piece), piece) if at % 2 else piece for at, piece in enumerate(pieces)]


class Archive:
    def __init__(self, shots: ShotLookup) -> None:
        self._shots, table = shots, shots.table
        self._places = [printable(video.path or video.id) for video in table.videos]
        self._counts = np.diff(shots.order.bounds)
        self._seconds = np.zeros(len(table.videos))
        np.maximum.at(self._seconds, table.video_of, np.nan_to_num(table.ends))
        self._contents = lru_cache(REMEMBERED)(self._read)

    def listing(self, folder: str, offset: int, limit: int | None) -> FolderListing:
        for what, count in (("offset", offset), ("limit", limit or 0)):
            check_count(what, count, least=0)
        path, videos, groups = self._contents(folder)
        entries = [self._entry(group) for group in groups[offset:][:limit]]
        return FolderListing(path, *self._totals(videos), len(groups), entries)

    def _read(self, folder: str) -> tuple[str, list[int], list[_Group]]:
        path, videos = self._find(folder)
        videos = [video for video in videos if self._counts[video]]
        below = defaultdict(list)
        for video in videos:
            name = self._places[video].removeprefix(f"{path}/").partition("/")[0]
            below[posixpath.join(path, name)].append(video)
        ids = self._shots.table.videos
        groups = [
            _Group("folder", name, held)
            if len(held) > 1
            else _Group("video", ids[held[0]].id, held)
            for name, held in sorted(below.items(), key=lambda each: _as_people_sort(each[0]))
        ]
        return path, videos, sorted(groups, key=lambda group: group.kind)

    def _find(self, folder: str) -> tuple[str, list[int]]:
        """Its path as the store spells it, and the videos in or below it."""
        path = composed(folder).rstrip("/")
        start = f"{path}/" if folder else ""
        if videos := [at for at, place in enumerate(self._places) if place.startswith(start)]:
            return path, videos
        # The user may have given a whole path, or a video's id.
        videos = np.flatnonzero(self._shots.in_folders([folder])).tolist()
        shared = posixpath.commonprefix([self._places[video] for video in videos])
        return posixpath.dirname(shared), videos

    def _totals(self, videos: list[int]) -> tuple[int, int, float]:
        seconds = round(float(self._seconds[videos].sum()), 3)
        return len(videos), int(self._counts[videos].sum()), seconds

    def _entry(self, group: _Group) -> FolderEntry:
        rows = self._shots.order.of_video(group.videos[len(group.videos) // 2])
        cover = self._shots.hit(int(rows[len(rows) // 2]))
        return FolderEntry(group.kind, group.name, *self._totals(group.videos), cover)
