"""Files that are made from the source when first asked for, and kept in the cache folder.

A file's time of access says when it was last asked for. It is set here, since many disks keep none.
"""

import os
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from shotseek.pipeline.common.digests import cache_folder
from shotseek.pipeline.store.locks import share, take

LANES = 8  # each has a lock and a draft, so no more than this many are made at once
TRIMMING = "trimming"  # the lock that keeps a file from being deleted just as it is handed out


@dataclass
class FileCache:
    folder: str
    suffix: str
    most_bytes: int
    spared_seconds: float = 60  # so that whoever was handed a file has the time to open it

    def file(self, name: str, write: Callable[[Path], None]) -> Path:
        """It is written once for all who ask. `name` is a fingerprint."""
        (folder := cache_folder() / self.folder).mkdir(parents=True, exist_ok=True)
        path, lane = folder / (name + self.suffix), folder / f"lane-{int(name, 16) % LANES}"
        if not _use(path):
            with take(lane, wait=True) or nullcontext():
                if not _use(path):
                    write(draft := lane.with_suffix(".draft"))
                    os.utime(draft)
                    draft.replace(path)
                    self._trim(path)
        return path

    def _trim(self, newest: Path) -> None:
        with take(newest.with_name(TRIMMING), wait=True) or nullcontext():
            files = []
            for entry in os.scandir(newest.parent):
                with suppress(FileNotFoundError):  # a user may delete any
                    if entry.name.endswith(self.suffix):
                        files.append((entry.stat().st_atime, entry.stat().st_size, entry.name))
            excess = sum(size for _, size, _ in files) - self.most_bytes
            for used, size, name in sorted(files):
                if excess <= 0 or time.time() - used < self.spared_seconds or name == newest.name:
                    return
                newest.with_name(name).unlink(missing_ok=True)
                excess -= size


def _use(path: Path) -> bool:
    """False if it is not there. Its time of change stays, since browsers compare that."""
    with share(path.with_name(TRIMMING), create=True):
        with suppress(FileNotFoundError, PermissionError):  # it may be another user's
            os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))
        return path.exists()
