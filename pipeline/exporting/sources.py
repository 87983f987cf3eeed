"""The file that a shot came from, if it is still the one that was indexed."""

from functools import cached_property
from pathlib import Path

import numpy as np

from extractors.frames import Span
from pipeline.collections.collection import SourceVideo
from pipeline.digests import DigestCache, file_stamp
from pipeline.errors import NotFoundError
from pipeline.search.shots import Shots
from pipeline.store.columns import ADOPTED_KEYS


class Sources:
    def __init__(self, shots: Shots) -> None:
        self.shots = shots

    @cached_property
    def _digests(self) -> DigestCache:
        """It has the indexer's hashes, so a file is read only if it was touched since."""
        return self.shots.generation.store.video_digests()

    def locate(self, shot: str) -> tuple[Path, Span]:
        table, row = self.shots.table, self.shots.row(shot)
        if not (name := self.shots.hit(row).path):
            raise NotFoundError(f"{shot} was imported without its video.")
        path, span = Path(name), Span(float(table.starts[row]), float(table.ends[row]))
        if not path.is_file():
            raise NotFoundError(
                f"The video of {shot} is not at {path}: connect its drive, or index its new place."
            )
        stamp = file_stamp(path)
        video = SourceVideo("", path, stamp, self._digests.sha256(path, stamp), [span])
        key = video.content_keys([span])
        if table.keys[row] not in np.append(key, self.shots.column(ADOPTED_KEYS).read(key).values):
            raise NotFoundError(f"{path} has changed since it was indexed: run `shotseek index`.")
        return path, span
