"""Files that are made from the source when first asked for, and kept in the cache folder."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from shotseek.pipeline.common.digests import cache_folder
from shotseek.pipeline.store.locks import take

IN_USE_SECONDS = 60  # one that was just handed out may not have been opened yet
LANES = 8  # each has a lock and a draft, so no more than this many are made at once


@dataclass
class FileCache:
    folder: str
    suffix: str
    most_bytes: int

    def file(self, name: str, write: Callable[[Path], None]) -> Path:
        """It is written once for all who ask. `name` is a fingerprint."""
        folder = cache_folder() / self.folder
        if _renewed(path := folder / f"{name}{self.suffix}"):
            return path
        folder.mkdir(parents=True, exist_ok=True)
        lane = folder / f"lane-{int(name, 16) % LANES}"
        turn = take(lane, wait=True)
        assert turn
        with turn:
            if not _renewed(path):
                write(draft := lane.with_suffix(".draft"))
                draft.replace(path)
                self._trim(folder)
        return path

    def _trim(self, folder: Path) -> None:
        """Those that were asked for least recently go first."""
        found = []
        for path in folder.glob(f"*{self.suffix}"):
            with suppress(FileNotFoundError):  # another lane is trimming too
                found.append((path.stat(), path))
        total = 0
        for status, path in sorted(found, key=lambda each: -each[0].st_mtime):
            total += status.st_size
            with suppress(FileNotFoundError):
                if total > self.most_bytes and path.stat().st_mtime < time.time() - IN_USE_SECONDS:
                    path.unlink()


def _renewed(path: Path) -> bool:
    with suppress(FileNotFoundError):
        os.utime(path)
        return True
    return False
