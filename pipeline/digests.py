"""Hashes that name things by what they hold."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs
from numpy.typing import NDArray

Keys = NDArray[np.uint64]


def fingerprint(value: object) -> str:
    """A short name for any value that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def keys_of(texts: Iterable[str]) -> Keys:
    hashes = b"".join(hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(hashes, "<u8").copy()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_stamp(path: Path) -> str:
    """Changes whenever the file does, even if a copy kept the old modification time."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def cache_folder() -> Path:
    """For what can always be made again."""
    return Path(os.environ.get("SHOTSEEK_CACHE") or platformdirs.user_cache_path("shotseek"))


class DigestCache:
    """Remembers files' hashes, so that an unchanged file is read once."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._known: dict[str, list[str]] = {}
        self._changed = False
        with suppress(OSError, ValueError):  # a lost cache only costs time
            self._known = json.loads(path.read_bytes())

    def sha256(self, file: Path, stamp: str) -> str:
        name = str(file.absolute())
        if self._known.get(name, [None])[0] != stamp:
            self._known[name] = [stamp, file_sha256(file)]
            self._changed = True
        return self._known[name][1]

    def save(self) -> None:
        if not self._changed:
            return
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            draft = self._path.with_name(uuid.uuid4().hex)
            draft.write_text(json.dumps(self._known))
            draft.replace(self._path)
