"""Files that are made from the source when first asked for, and kept in the cache folder."""

import sqlite3
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from diskcache import Cache, Disk
from diskcache.core import MODE_BINARY

from shotseek.pipeline.common.digests import cache_folder
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.store.locks import take

LANES = 8  # each has a lock and a draft, so no more than this many are made at once


class _Files(Disk):
    """A value is a file under its key's name, so nothing is copied and nothing is unpickled."""

    def store(self, draft: Path, read: bool, key: Any = None) -> tuple[int, int, str, None]:
        return draft.replace(draft.with_name(key)).stat().st_size, MODE_BINARY, key, None

    def fetch(self, mode: int, name: str, value: None, read: bool) -> Path:
        return Path(self._directory, name)


def _holds(files: Cache, key: str) -> bool:
    """Asking counts as a use. A user may have deleted the file."""
    path = files.get(key)
    return bool(path and path.exists())


@dataclass
class FileCache:
    folder: str
    suffix: str
    most_bytes: int

    def file(self, name: str, write: Callable[[Path], None]) -> Path:
        """It is written once for all who ask. `name` is a fingerprint."""
        folder, key = cache_folder() / self.folder, name + self.suffix
        lane, policy = folder / f"lane-{int(name, 16) % LANES}", "least-recently-used"
        try:
            with Cache(
                folder,
                disk=_Files,
                size_limit=self.most_bytes,
                eviction_policy=policy,
                cull_limit=2,
            ) as files:
                if not _holds(files, key):
                    with take(lane, wait=True) or nullcontext():
                        if not _holds(files, key):
                            files.delete(key)
                            write(draft := lane.with_suffix(".draft"))
                            files[key] = draft
        except sqlite3.Error as error:
            raise InputError(f"The cache in {folder} cannot be used: {error}.") from error
        return folder / key
