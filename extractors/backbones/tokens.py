"""Sentences -> SigLIP's token ids.

Its tokenizer takes seconds to load, for 256,000 pieces and 580,000 ways to merge them. But every
piece that a merge makes on the way is a part of the sentence. So the pieces are kept in a database,
and a tokenizer of just the sentence's parts gives the same ids at once.
"""

import json
import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from shotseek.extractors.backbones.shapes import Shape

_BYTE = re.compile(r"<0x[0-9A-F]{2}>")  # stands for a byte of a letter that has no piece
_TABLES = """
CREATE TABLE pieces (piece TEXT PRIMARY KEY, id INT) WITHOUT ROWID;
CREATE TABLE merges (piece TEXT, rank INT, cut INT, PRIMARY KEY (piece, rank)) WITHOUT ROWID;
CREATE TABLE rest (tokenizer TEXT, longest INT);
"""


def whole_tokenizer(source: Path) -> Tokenizer:
    return _padding(Tokenizer.from_file(str(source)), source)


def _padding(tokenizer: Tokenizer, source: Path) -> Tokenizer:
    """The tower reads the padding too. SigLIP 2 pads with id 0, and the first SigLIP with </s>."""
    has_config = source.with_name("config.json").exists()
    length = (Shape.read(source, "text") if has_config else Shape()).max_position_embeddings
    tokenizer.no_padding()
    pad = "</s>" if tokenizer.encode("").tokens == ["</s>"] else ""
    if (path := source.with_name("tokenizer_config.json")).exists():
        stated = json.loads(path.read_bytes()).get("pad_token") or pad
        pad = stated["content"] if isinstance(stated, dict) else stated
    tokenizer.enable_truncation(length)
    tokenizer.enable_padding(length=length, pad_id=tokenizer.token_to_id(pad) or 0)
    return tokenizer


class Pieces:
    """The tokenizer in the file `source`, by way of a `database` that is made from it.

    A database that is missing, damaged or cannot be written only costs time.
    """

    def __init__(self, source: Path, database: Path) -> None:
        self._source, self._database = source, database

    def prepare(self) -> None:
        with suppress(OSError, sqlite3.Error):
            if not self._database.exists():
                self._database.parent.mkdir(parents=True, exist_ok=True)
                with TemporaryDirectory(dir=self._database.parent) as drafts:
                    _write(draft := Path(drafts, "draft"), json.loads(self._source.read_bytes()))
                    draft.replace(self._database)

    def ids(self, sentences: Sequence[str]) -> NDArray[np.int64]:
        self.prepare()
        texts = [sentence.lower() for sentence in sentences]
        try:
            address = f"{self._database.absolute().as_uri()}?immutable=1&mode=ro"
            with closing(sqlite3.connect(address, uri=True)) as database:
                small = _tokenizer_for(database, texts)
        except sqlite3.Error:
            small = None
            with suppress(OSError):
                self._database.unlink()
        tokenizer = _padding(small, self._source) if small else whole_tokenizer(self._source)
        return np.array([tokenizer.encode(text).ids for text in texts])


def _merges_only_parts(tokenizer: dict[str, Any], special: set[str]) -> bool:
    """Whether it is built as SigLIP 2's is: one letter replaced, and plain byte-pair encoding."""
    model, normalizer = tokenizer["model"], tokenizer["normalizer"] or {}
    return (
        model.get("type") == "BPE"
        and not (model.get("continuing_subword_prefix") or model.get("end_of_word_suffix"))
        and normalizer.get("pattern") == {"String": " "}
        and (tokenizer["pre_tokenizer"] or {}).get("type") == "Split"
        and all(isinstance(pair, list) and special.isdisjoint(pair) for pair in model["merges"])
    )


def _write(path: Path, tokenizer: dict[str, Any]) -> None:
    """The tables stay empty for a tokenizer of another kind, which is then loaded whole."""
    model = tokenizer["model"]
    vocabulary = model["vocab"]
    special = {*filter(_BYTE.fullmatch, map(str, vocabulary)), model.get("unk_token")}
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(_TABLES)
        if not _merges_only_parts(tokenizer, special):
            return
        merges = ((a + b, rank, len(a)) for rank, (a, b) in enumerate(model["merges"]))
        database.executemany("INSERT INTO pieces VALUES (?, ?)", sorted(vocabulary.items()))
        database.executemany("INSERT INTO merges VALUES (?, ?, ?)", sorted(merges))
        always = special | {each["content"] for each in tokenizer["added_tokens"]}
        model |= {"vocab": {p: n for p, n in vocabulary.items() if p in always}, "merges": []}
        longest = max(map(len, vocabulary))
        database.execute("INSERT INTO rest VALUES (?, ?)", [json.dumps(tokenizer), longest])


def _tokenizer_for(database: sqlite3.Connection, texts: Sequence[str]) -> Tokenizer | None:
    if not (rest := database.execute("SELECT tokenizer, longest FROM rest").fetchone()):
        return None
    tokenizer, longest = json.loads(rest[0]), rest[1]
    parts = {
        text[start : start + length]
        for text in (each.replace(" ", tokenizer["normalizer"]["content"]) for each in texts)
        for start in range(len(text))
        for length in range(1, longest + 1)
    }
    model, merges = tokenizer["model"], []
    for part in parts:
        if found := database.execute("SELECT id FROM pieces WHERE piece = ?", [part]).fetchone():
            model["vocab"][part] = found[0]
            ways = database.execute("SELECT rank, cut FROM merges WHERE piece = ?", [part])
            merges += [(rank, part[:cut], part[cut:]) for rank, cut in ways]
    model["merges"] = [pair for _, *pair in sorted(merges)]
    return Tokenizer.from_str(json.dumps(tokenizer))
