"""What judges have worked out, kept in the cache folder. Its keys are hashes, and hold no query."""

import hashlib
import io
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from shotseek.pipeline.common.digests import cache_folder, fingerprint


@dataclass(frozen=True)
class Cache:
    """One that is missing, damaged or read-only only costs time. The oldest entries go first."""

    name: str
    most_entries: int

    def _connect(self) -> closing[sqlite3.Connection]:
        (folder := cache_folder() / "judges").mkdir(parents=True, exist_ok=True)
        return closing(sqlite3.connect(folder / f"{self.name}.sqlite"))

    def get(self, key: str) -> bytes | None:
        with suppress(OSError, sqlite3.Error), self._connect() as database:
            for [value] in database.execute("SELECT value FROM entries WHERE key = ?", [key]):
                return value
        return None

    def put(self, key: str, value: bytes) -> None:
        with suppress(OSError, sqlite3.Error), self._connect() as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS entries (key TEXT UNIQUE, value BLOB)")
            added = database.execute("INSERT OR REPLACE INTO entries VALUES (?, ?)", [key, value])
            oldest_kept = (added.lastrowid or 0) - self.most_entries + 1
            database.execute("DELETE FROM entries WHERE rowid < ?", [oldest_kept])


ANSWERS = Cache("answers", 1_000_000)  # 60 MB
# A picture's features serve every query, and are most of a judge's work. SmolVLM's take 123 kB.
FEATURES = Cache("features", 2000)


def kept_features(
    network: str, jpeg: bytes, compute: Callable[[Image.Image], NDArray]
) -> NDArray[np.float16]:
    """In one row. They are rounded the first time too, so the cache changes no answer."""
    key = fingerprint([network, hashlib.sha256(jpeg).hexdigest()])
    if not (kept := FEATURES.get(key)):
        features = compute(Image.open(io.BytesIO(jpeg)).convert("RGB"))
        FEATURES.put(key, kept := features.astype(np.float16).tobytes())
    return np.frombuffer(kept, np.float16)
