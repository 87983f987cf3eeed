"""Hashes that name things by what they hold."""

import hashlib
import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs
from numpy.typing import NDArray

from shotseek.extractors import dvd

Keys = NDArray[np.uint64]

FINE_TICK_SECONDS, COARSE_TICK_SECONDS = 0.02, 2.0  # Linux's own file systems, and FAT


def fingerprint(value: object) -> str:
    """A short name for any value that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def keys_of(texts: Iterable[str]) -> Keys:
    hashes = b"".join(hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(hashes, "<u8").copy()


def file_sha256(path: Path) -> str:
    """That of a DVD title's first file, like its stamp, covers all of the title."""
    with dvd.open_bytes(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_stamp(path: Path) -> str:
    """Changes whenever the file does, even if a copy kept the old modification time."""
    parts = (part.stat() for part in dvd.parts_of(path))
    return " ".join(f"{each.st_size} {each.st_mtime_ns} {each.st_ctime_ns}" for each in parts)


def cache_folder() -> Path:
    """For what can always be made again."""
    return Path(os.environ.get("SHOTSEEK_CACHE") or platformdirs.user_cache_path("shotseek"))


class DigestCache:
    """Remembers files' hashes, so that an unchanged file is read once. Threads may share it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._known: dict[str, list[str]] = {}
        with suppress(OSError, ValueError):  # a lost cache only costs time
            self._known = json.loads(path.read_bytes())
        self._saved, self._saved_at = dict(self._known), time.monotonic()
        self._asked: set[str] = set()

    def recall(self, file: Path, stamp: str) -> str | None:
        self._asked.add(name := str(file.absolute()))
        known = self._known.get(name)
        return known[1] if known and known[0] == stamp else None

    def sha256(self, file: Path, stamp: str) -> str:
        if known := self.recall(file, stamp):
            return known
        name = str(file.absolute())
        # A file written twice within a tick of its file system's clock keeps its stamp.
        changed = max(part.stat().st_ctime_ns for part in dvd.parts_of(file))
        tick = FINE_TICK_SECONDS if changed % 10**7 else COARSE_TICK_SECONDS
        if 0 <= (age := time.time() - changed / 1e9) < tick:
            time.sleep(tick - age)
        self._known[name] = [stamp, file_sha256(file)]
        return self._known[name][1]

    def remembered(self, file: Path) -> str | None:
        """The hash that the file had when it was last read. It may have changed or gone since."""
        known = self._known.get(str(file.absolute()))
        return known[1] if known else None

    def move(self, old: str, new: str) -> None:
        """A folder is at a new place. Files that kept their stamps need not be read again."""
        for name, known in list(self._known.items()):
            if name.startswith(f"{old}/"):
                self._known.setdefault(new + name.removeprefix(old), known)

    def forget_unasked(self) -> None:
        self._known = {name: each for name, each in self._known.items() if name in self._asked}

    def save(self, every_seconds: float = 0) -> None:
        if time.monotonic() - self._saved_at < every_seconds:
            return
        known, self._saved_at = dict(self._known), time.monotonic()
        if known != self._saved:
            with suppress(OSError):
                self._path.parent.mkdir(parents=True, exist_ok=True)
                draft = self._path.with_suffix(".draft")
                draft.write_text(json.dumps(known))
                draft.replace(self._path)
                self._saved = known
