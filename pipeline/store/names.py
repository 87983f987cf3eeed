"""The names by which users' files refer to shots and videos."""

from collections import defaultdict
from pathlib import PurePosixPath

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.paths import composed
from shotseek.pipeline.store.shot_table import ShotTable


class Names:
    """A shot goes by its id. A video goes by its id or path, or else by its file's stem."""

    def __init__(self, table: ShotTable) -> None:
        self._table = table
        self._shots: dict[str, list[int]] = defaultdict(list)
        self._rows_of: list[list[int]] = [[] for _ in table.videos]
        for row, (id_, number) in enumerate(zip(table.ids, table.video_of.tolist(), strict=True)):
            self._shots[composed(id_)].append(row)
            self._rows_of[number].append(row)
        by_id, by_path, by_stem = defaultdict(list), defaultdict(list), defaultdict(list)
        for number, video in enumerate(table.videos):
            by_id[composed(video.id)].append(number)
            if video.path:
                by_path[composed(video.path)].append(number)
                by_stem[composed(PurePosixPath(video.path).stem)].append(number)
        self._videos: dict[str, list[int]] = {**by_stem, **by_path, **by_id}

    def __contains__(self, name: object) -> bool:
        """Whether it may mean a single shot."""
        return any(len(rows) == 1 for rows in self._meanings(str(name)))

    def rows(self, name: str) -> list[int]:
        """Those of the shot or video; none if there is no such thing."""
        meanings = self._meanings(name)
        if len(meanings) > 1:
            first, second, *_ = meanings.values()
            raise InputError(
                f"The name {name} is ambiguous: it may mean {first} or {second}. "
                "Name a video by its path with the extension, or rename one of the files."
            )
        return list(next(iter(meanings), ()))

    def shot(self, name: str) -> int | None:
        """The row of a shot, or of a video that has only one."""
        return rows[0] if len(rows := self.rows(name)) == 1 else None

    def _meanings(self, name: str) -> dict[tuple[int, ...], str]:
        """Each set of rows that may be meant, and what to call it."""
        name, table = composed(name), self._table
        videos = {
            tuple(self._rows_of[number]): f"the video {self._file(number)}"
            for number in self._videos.get(name, ())
        }
        return videos | {
            (row,): f"the shot {table.ids[row]} of {self._file(int(table.video_of[row]))}"
            for row in self._shots.get(name, ())
        }

    def _file(self, number: int) -> str:
        video = self._table.videos[number]
        return video.path or video.id
