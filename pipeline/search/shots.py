"""Look up a generation's shots and videos. This needs no model, and no source."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import NotFoundError
from pipeline.search.folders import rows_within, under_source
from pipeline.search.order import TimeOrder
from pipeline.search.query import check_count
from pipeline.search.results import ConceptScore, Hit, Part, VideoInfo
from pipeline.store.columns import THUMBNAILS, ColumnSpec
from pipeline.store.generation import Generation
from pipeline.store.reading import ColumnReader
from pipeline.store.shot_table import ShotTable, Video


class Shots:
    def __init__(self, generation: Generation) -> None:
        self.generation = generation
        self._source = generation.manifest.origin.source
        self._opening = Lock()

    @cached_property
    def table(self) -> ShotTable:
        return self.generation.shots

    @cached_property
    def order(self) -> TimeOrder:
        return TimeOrder(self.table)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return dict(zip(self.table.ids, range(len(self.table)), strict=True))

    @cached_property
    def _video_numbers(self) -> dict[str, int]:
        """By path too, since that is what a search prints."""
        videos = self.table.videos
        by_path = {video.path: number for number, video in enumerate(videos) if video.path}
        return by_path | {video.id: number for number, video in enumerate(videos)}

    def __contains__(self, shot: object) -> bool:
        return shot in self._rows

    def row(self, shot: str) -> int:
        if shot not in self:
            raise NotFoundError(f"The store has no shot {shot!r}.")
        return self._rows[shot]

    def _path(self, video: Video) -> str | None:
        return f"{self._source}/{video.path}" if video.path else None

    def hit(
        self,
        row: int,
        score: float = 0.0,
        concepts: tuple[ConceptScore, ...] = (),
        part: Part | None = None,
    ) -> Hit:
        table = self.table
        video = table.videos[table.video_of[row]]
        start, end = (
            None if math.isnan(times[row]) else round(float(times[row]), 3)
            for times in (table.starts, table.ends)
        )
        shot, path, key = table.ids[row], self._path(video), video.key
        return Hit(
            shot, video.id, start, end, score, path, video.title, concepts, key=key, part=part
        )

    def neighbours(self, shot: str, count: int) -> list[Hit]:
        check_count("count", count, least=0)
        return [self.hit(row) for row in self.order.around(self.row(shot), count).tolist()]

    def last_end(self, shot: str) -> float:
        """When the last shot of its video ends."""
        return float(np.nanmax(self.table.ends[self.order.around(self.row(shot), len(self.table))]))

    def column(self, column: ColumnSpec) -> ColumnReader:
        with self._opening:
            return self.generation.store.column(column)

    def thumbnail(self, shot: str) -> bytes:
        key = self.table.keys[[self.row(shot)]]
        if not (jpeg := self.column(THUMBNAILS).read(key).values.tobytes()):
            raise NotFoundError(f"{shot} has no thumbnail, since its video was never decoded.")
        return jpeg

    def videos(self, prefix: str, limit: int) -> list[VideoInfo]:
        check_count("limit", limit, least=0)
        start = prefix.casefold()
        found = (
            (number, video)
            for number, video in enumerate(self.table.videos)
            if f"/{start}" in f"/{video.id}".casefold()
            or f" {start}" in f" {video.title or ''}".casefold()
        )
        counts = np.diff(self.order.bounds)
        return [
            VideoInfo(video.id, self._path(video), video.title, int(counts[number]))
            for number, video in islice(found, limit)
        ]

    def folders(self) -> list[str]:
        paths = {video.path.rpartition("/")[0] for video in self.table.videos if video.path}
        nested = {each for path in map(PurePosixPath, paths) for each in (path, *path.parents)}
        return [str(folder) for folder in sorted(nested) if folder.parts]

    def rows_within(self, folders: Sequence[str], videos: Sequence[str]) -> NDArray[np.intp]:
        """Those in one of the folders, if any is given, and likewise in one of the videos."""
        rows = rows_within(self.generation, folders) if folders else np.arange(len(self.table))
        if not videos:
            return rows
        wanted = np.zeros(len(self.table.videos), bool)
        wanted[[self._video_number(video) for video in videos]] = True
        return rows[wanted[self.table.video_of[rows]]]

    def _video_number(self, video: str) -> int:
        for name in (video, *map(str, under_source(video, self._source))):
            if name in self._video_numbers:
                return self._video_numbers[name]
        raise NotFoundError(f"The store has no video {video!r}.")
