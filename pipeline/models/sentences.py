"""An encoder's vectors for sentences. Encoding is slow on a CPU, so those of captions are kept."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from shotseek.extractors.backbones.catalogue import SIGLIP_TEXT
from shotseek.extractors.backbones.one_off import OneOffEncoder
from shotseek.extractors.backbones.tokens import Pieces
from shotseek.pipeline.common.digests import cache_folder, fingerprint
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.common.progress import Progress
from shotseek.pipeline.models.same_weights import Hashes, check_files, file_hashes
from shotseek.pipeline.models.stills import checked_weights
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.features import row_of

if TYPE_CHECKING:
    from shotseek.extractors.backbones.loaders import TextTower

BACKBONE = "siglip2"  # the default encoder
SAVED_AT_ONCE = 64
# The published files' cache keeps the name under which users have filled it.
CACHE_NAMES = {"89108de612861dae": "siglip2-f1815ebbae57dd39"}

# The models of an ensemble share one text tower.
_towers: "WeakValueDictionary[tuple[str, str], TextTower]" = WeakValueDictionary()


class Sentences:
    """In the space of the features `column`. `made_with` is a model's record of its `files`."""

    def __init__(
        self, column: ColumnSpec, machine: Machine, made_with: Hashes | None = None
    ) -> None:
        self._column, self._machine, self._made_with = column, machine, made_with
        self.name, self._backbone = column.name, row_of(column)

    def check_weights(self) -> None:
        checked_weights(self._column, self._machine)

    @cached_property
    def _weights(self) -> Path:
        return checked_weights(self._column, self._machine)

    @cached_property
    def files(self) -> dict[str, str]:
        """The hashes of the weights, their configuration and the tokenizer, by file name."""
        return file_hashes(self._backbone, self._weights)

    @cached_property
    def id(self) -> str:
        """Of all that decides a sentence's vector. How frames were chosen does not."""
        return fingerprint(self.files)

    @property
    def _cache(self) -> Path:
        return cache_folder() / f"sentences-{CACHE_NAMES.get(self.id, self.id)}.sqlite"

    @cached_property
    def _tower(self) -> "TextTower":
        from shotseek.extractors.backbones.loaders import load_text_tower
        from shotseek.extractors.runtime import choose_runtime

        key = (self.id, self._machine.device)
        if (tower := _towers.get(key)) is None:
            runtime = choose_runtime(self._machine.device)
            tower = _towers[key] = load_text_tower(self._backbone, self._weights, runtime)
        return tower

    @cached_property
    def _pieces(self) -> Pieces | None:
        """SigLIP alone has a text tower that does without torch, and this is its tokenizer."""
        if self._backbone.text != SIGLIP_TEXT:
            return None
        source = self._weights.with_name("tokenizer.json")
        return Pieces(source, cache_folder() / f"pieces-{self.files[source.name][:16]}.sqlite")

    def prepare(self) -> None:
        """So that the first search is as quick as the rest."""
        if self._pieces:
            self._pieces.prepare()

    @cached_property
    def _checked(self) -> Path:
        check_files(self._backbone, self._weights, self._made_with)
        return self._weights

    def encode(self, texts: Sequence[str]) -> NDArray:
        """Unit vectors. None is kept, so queries leave no trace."""
        weights, known = self._checked, _read(self._cache, texts)
        if new := [text for text in texts if text not in known]:
            if self._machine.one_off and self._machine.device in ("auto", "cpu") and self._pieces:
                vectors = OneOffEncoder(weights, self._pieces)(new)
            else:
                vectors = self._tower(new).numpy()
            known |= zip(new, vectors, strict=True)
        return np.stack([known[text] for text in texts])

    def encode_and_keep(self, texts: Sequence[str], what: str) -> NDArray:
        known = _read(self._cache, texts)
        new = [text for text in dict.fromkeys(texts) if text not in known]
        with Progress(f"Encoding {what}", len(new), what) as progress:
            for start in range(0, len(new), SAVED_AT_ONCE):
                batch = new[start : start + SAVED_AT_ONCE]
                vectors = dict(zip(batch, self._tower(batch).numpy(), strict=True))
                _write(self._cache, vectors)
                known |= vectors
                progress.advance(len(batch))
        return np.stack([known[text] for text in texts])


def _read(cache: Path, texts: Sequence[str]) -> dict[str, NDArray]:
    known = {}
    # A cache that is missing, damaged or read-only only costs time.
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"{cache.absolute().as_uri()}?mode=ro", uri=True)) as database,
    ):
        for text in texts:
            for [row] in database.execute("SELECT vector FROM vectors WHERE sentence = ?", [text]):
                known[text] = np.frombuffer(row, np.float32)
    return known


def _write(cache: Path, vectors: dict[str, NDArray]) -> None:
    with suppress(OSError, sqlite3.Error):
        cache.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(cache)) as database, database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS vectors (sentence TEXT PRIMARY KEY, vector BLOB)"
            )
            rows = [(text, vector.tobytes()) for text, vector in vectors.items()]
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
