"""The content keys of a generation's videos, and the check that a file is the one indexed."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from threading import Lock

from shotseek.extractors.remote import locate
from shotseek.pipeline.common.digests import DigestCache, file_stamp, keys_of
from shotseek.pipeline.store.columns import ADOPTED_KEYS
from shotseek.pipeline.store.generation import Generation
from shotseek.pipeline.store.shot_table import content_key


class VideoKeys:
    """A video is given by the row of any of its shots.

    Format 1 lists no keys. Its shots' own keys were made from the file's hash, though, so a hash
    that the indexer remembers, or one taken now, can be proved to be the video's.
    """

    def __init__(self, generation: Generation, opening: Lock) -> None:
        self._generation, self._opening = generation, opening
        self._proved: dict[int, str] = {}
        self._rows: dict[str, list[int]] | None = None

    @cached_property
    def _digests(self) -> DigestCache:
        """It has the indexer's hashes, so a file is read only if it was touched since."""
        return self._generation.store.video_digests()

    def key(self, row: int) -> str | None:
        table = self._generation.shots
        video = table.videos[number := int(table.video_of[row])]
        if video.key or not video.path:
            return video.key
        if number not in self._proved:
            path = locate(self._generation.manifest.origin.file(video.path))
            if sha256 := self._digests.remembered(path):
                self._prove(row, sha256)
        return self._proved.get(number)

    def rows_with(self, key: str, first_rows: Iterable[int]) -> list[int]:
        """Of `first_rows`, one for each video. Copies of a file share their key."""
        if (rows := self._rows) is None:
            rows = defaultdict(list)
            for row in first_rows:
                rows[self.key(row) or ""].append(row)
            self._rows = rows
        return rows.get(key, [])

    def is_content_of(self, row: int, path: Path) -> bool:
        key = self.key(row)  # before the remembered hash gives way to the new one
        sha256 = self._digests.sha256(path, file_stamp(path))
        return content_key(sha256) == key if key else self._prove(row, sha256)

    def _prove(self, row: int, sha256: str) -> bool:
        table = self._generation.shots
        made = keys_of([f"{sha256} {table.starts[row]:.6f} {table.ends[row]:.6f}"])
        if table.keys[row] not in made:  # unless it took over the key of an imported shot
            with self._opening:
                adopted = self._generation.store.column(ADOPTED_KEYS)
            if table.keys[row] not in adopted.read(made).values:
                return False
        self._proved[int(table.video_of[row])], self._rows = content_key(sha256), None
        return True
