"""Look up a generation's shots and videos. This needs no model, and no source."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from shotseek.indexes.text.index import TextIndex
from shotseek.pipeline.common.errors import InputError, NotFoundError, StoreError
from shotseek.pipeline.common.paths import composed
from shotseek.pipeline.common.results import ConceptScore, Hit, Part, VideoInfo
from shotseek.pipeline.formats.references import ROUNDING, Reference, parse_reference
from shotseek.pipeline.search.names import Names, under_source
from shotseek.pipeline.search.near_names import did_you_mean
from shotseek.pipeline.search.order import TimeOrder
from shotseek.pipeline.search.query import check_count
from shotseek.pipeline.search.video_keys import VideoKeys
from shotseek.pipeline.search.video_names import VideoNames
from shotseek.pipeline.store.columns import THUMBNAILS, ColumnSpec
from shotseek.pipeline.store.generation import TEXT, Generation
from shotseek.pipeline.store.origin import prefix_of
from shotseek.pipeline.store.reading import ColumnReader
from shotseek.pipeline.store.seals import reading
from shotseek.pipeline.store.shot_table import ShotTable, Video

SHOWN_FACTS = ("recorded", "camera", "place", "width", "height", "rate", "timecode")


class ShotLookup:
    def __init__(self, generation: Generation) -> None:
        self.generation = generation
        self.origin = generation.manifest.origin
        self.opening = Lock()  # over the store's columns
        self.keys = VideoKeys(generation, self.opening)

    @cached_property
    def table(self) -> ShotTable:
        return self.generation.shots

    @cached_property
    def order(self) -> TimeOrder:
        return TimeOrder(self.table)

    @property
    def has_text(self) -> bool:
        return self.generation.manifest.text_digest is not None

    def check_has_text(self) -> None:
        if not self.has_text:
            raise StoreError(
                "An earlier release made this store, which lacks its videos' words and facts: "
                "run `shotseek index`, which extracts no picture again."
            )

    @cached_property
    def text_index(self) -> TextIndex:
        self.check_has_text()
        with reading(folder := self.generation.folder / TEXT):
            return TextIndex(folder)

    @cached_property
    def _rows(self) -> Names:
        return Names(dict(zip(self.table.ids, range(len(self.table)), strict=True)))

    @cached_property
    def _video_numbers(self) -> Names:
        """By path too, since that is what a search prints."""
        videos = self.table.videos
        by_path = {video.path: number for number, video in enumerate(videos) if video.path}
        return Names(by_path | {video.id: number for number, video in enumerate(videos)})

    @cached_property
    def _files(self) -> Names:
        """By whole path, also as a table spells one that is not text."""
        paths = {
            path: at for at, video in enumerate(self.table.videos) if (path := self._path(video))
        }
        spelled = {
            path.encode(errors="backslashreplace").decode(): at for path, at in paths.items()
        }
        return Names(spelled | paths)

    @cached_property
    def _first_rows(self) -> list[int]:
        return np.unique(self.table.video_of, return_index=True)[1].tolist()

    def __contains__(self, shot: object) -> bool:
        return isinstance(shot, str) and self._rows.get(shot) is not None

    def reference(self, shot: str) -> Reference:
        return Reference(shot) if shot in self else parse_reference(shot)

    def row(self, shot: str) -> int:
        """By its id, or by a reference to its footage."""
        return self.find(self.reference(shot))

    def row_in_file(self, path: str) -> int | None:
        """That of the first shot of the video that lies there."""
        video = self._files.get(path)
        return None if video is None else int(self.order.of_video(video)[0])

    def find(self, wanted: Reference) -> int:
        """The row of the shot that holds the footage. A key counts for more than an id."""
        row = self._rows.get(wanted.shot)
        is_named = row is not None and (not wanted.key or wanted.key == self.keys.key(row))
        if wanted.key and not is_named:
            row = next(iter(self.keys.rows_with(wanted.key, self._first_rows)), None)
            if row is None:
                raise NotFoundError(
                    f"The footage of {wanted.shot} is gone: its video was replaced or removed, "
                    f"and none in the store has its key, {wanted.key}."
                )
        if row is None or not (is_named or None not in (wanted.start, wanted.end)):
            raise NotFoundError(f"The store has no shot {wanted.shot!r}.")
        if wanted.start is None or wanted.end is None or math.isnan(self.table.starts[row]):
            return row
        return self._holding(row, is_named, wanted.start, wanted.end)

    def _holding(self, row: int, is_named: bool, start: float, end: float) -> int:
        """Of the shots in `row`'s video. Times in a gap between shots go to the nearest."""
        table = self.table
        if is_named and max(abs(table.starts[row] - start), abs(table.ends[row] - end)) <= ROUNDING:
            return row
        rows = self.order.of_video(table.video_of[row])
        rows = rows[~np.isnan(table.starts[rows])]
        starts, ends = table.starts[rows], table.ends[rows]
        if (same := np.maximum(abs(starts - start), abs(ends - end)) <= ROUNDING).any():
            return int(rows[same.argmax()])
        shared = np.minimum(ends, end) - np.maximum(starts, start)
        # A shot keeps its name when it is trimmed, or given some seconds on either side.
        if is_named and (shared > np.minimum(ends - starts, end - start) / 2)[rows == row].any():
            return row
        return int(rows[shared.argmax()])

    def _path(self, video: Video) -> str | None:
        return self.origin.file(video.path) if video.path else None

    def hit(
        self,
        row: int,
        score: float = 0.0,
        concepts: tuple[ConceptScore, ...] = (),
        part: Part | None = None,
        confidence: float | None = None,
        cosine: float | None = None,
    ) -> Hit:
        table = self.table
        video = table.videos[table.video_of[row]]
        start, end = (
            None if math.isnan(times[row]) else round(float(times[row]), 3)
            for times in (table.starts, table.ends)
        )
        shot, path, key = table.ids[row], self._path(video), self.keys.key(row)
        facts = self.generation.facts[table.video_of[row]]
        known = {"recorded": facts.recorded, "camera": facts.camera, "place": facts.place}
        return Hit(
            shot,
            video.id,
            start,
            end,
            score,
            path,
            video.title,
            concepts,
            None,
            key,
            part,
            (),
            confidence=confidence,
            cosine=cosine,
            **known,
        )

    def neighbours(self, shot: str, count: int) -> list[Hit]:
        check_count("count", count, least=0)
        return [self.hit(row) for row in self.order.around(self.row(shot), count).tolist()]

    def last_end(self, shot: str) -> float:
        """When the last shot of its video ends."""
        video = self.table.video_of[self.row(shot)]
        return float(np.nanmax(self.table.ends[self.order.of_video(video)]))

    def column(self, column: ColumnSpec) -> ColumnReader:
        with self.opening:
            return self.generation.store.column(column)

    def thumbnail(self, shot: str) -> bytes:
        key = self.table.keys[[self.row(shot)]]
        if not (jpeg := self.column(THUMBNAILS).read(key).values.tobytes()):
            raise NotFoundError(f"{shot} has no thumbnail, since its video was never decoded.")
        return jpeg

    @cached_property
    def _video_names(self) -> VideoNames:
        return VideoNames(self.table.videos)

    def videos(self, text: str, limit: int, folders: Sequence[str] = ()) -> list[VideoInfo]:
        check_count("limit", limit, least=0)
        videos = self.table.videos
        among = np.flatnonzero(self.in_folders(folders)).tolist() if folders else range(len(videos))
        found = self._video_names.holding(text, among)
        return [self.video_info(number) for number in islice(found, limit)]

    def video_info(self, number: int) -> VideoInfo:
        video, ends = self.table.videos[number], self.table.ends[self.order.of_video(number)]
        timed = ends[~np.isnan(ends)]
        return VideoInfo(
            video.id,
            self._path(video),
            video.title,
            len(ends),
            **{name: getattr(self.generation.facts[number], name) for name in SHOWN_FACTS},
            seconds=round(float(timed.max()), 3) if len(timed) else None,
        )

    def folders(self) -> list[str]:
        paths = {video.path.rpartition("/")[0] for video in self.table.videos if video.path}
        nested = {each for path in map(PurePosixPath, paths) for each in (path, *path.parents)}
        return [str(folder) for folder in sorted(nested) if folder.parts]

    def in_folders(self, folders: Sequence[str]) -> NDArray[np.bool_]:
        """For each video, whether it lies in one of them. Its path or id will do for a folder."""
        wanted = np.zeros(len(self.table.videos), bool)
        names = [(composed(v.id), composed(f"{v.path or v.id}/")) for v in self.table.videos]
        for folder in folders:
            for path in under_source(folder, self.origin.sources):
                name = composed(str(path))
                start = f"{name}/" if path.parts else ""
                inside = [name == id_ or place.startswith(start) for id_, place in names]
                if not start and folder not in ("", "."):  # the first source, and no other
                    inside = [not prefix_of(place, self.origin.sources) for _, place in names]
                if any(inside):
                    break
            else:
                near = did_you_mean(folder, [*self.folders(), *(id_ for id_, _ in names)])
                raise InputError(f"The store has no video in the folder {folder!r}.{near}")
            wanted |= inside
        return wanted

    def video_number(self, video: str) -> int:
        for name in (video, *map(str, under_source(video, self.origin.sources))):
            if (number := self._video_numbers.get(name)) is not None:
                return number
        near = did_you_mean(video, (each.id for each in self.table.videos))
        raise NotFoundError(f"The store has no video {video!r}.{near}")
