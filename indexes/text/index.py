"""Passages of text in SQLite, with an FTS5 index of their words and pairs of words."""

import errno
import os
import sqlite3
from array import array
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import reduce
from itertools import chain, islice, pairwise
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shotseek.indexes.arrays import save_array
from shotseek.indexes.text.terms import pairs, stems

DATABASE, LABELS = "passages.sqlite", "labels.npy"
WRITTEN_AT_ONCE = 10_000
COMMON = 2000  # passages: a term in more has them as an array too, since FTS5 gives them one by one
SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE passages (id INTEGER PRIMARY KEY, language TEXT, text TEXT, times BLOB);
CREATE TABLE vocabulary (term TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE common (term TEXT PRIMARY KEY, passages BLOB);
CREATE TABLE languages (language TEXT);
CREATE VIRTUAL TABLE terms USING fts5(
    body, content='', detail=none, columnsize=0, tokenize="ascii tokenchars '_'"
);
"""


class Passage(NamedTuple):
    """A few words that have one owner, such as a shot."""

    kind: int
    owner: int
    language: str
    text: str
    times: list[
        tuple[int, float, float]
    ]  # an offset in the text, and when its word starts and ends
    goes_on: bool  # from the passage before, so that a phrase may span both


class Stored(NamedTuple):
    language: str
    text: str
    times: bytes

    def time_at(self, offset: int) -> tuple[float, float] | None:
        times = np.frombuffer(self.times, np.float32).reshape(-1, 3)
        if not len(times):
            return None
        _, start, end = times[max(0, int(np.searchsorted(times[:, 0], offset, "right")) - 1)]
        return round(float(start), 3), round(float(end), 3)


def build_text_index(folder: Path, passages: Iterable[Passage]) -> None:
    folder.mkdir()
    try:
        with closing(sqlite3.connect(folder / DATABASE)) as database, database:
            labels = _fill(database, passages)
    except sqlite3.OperationalError as error:
        code = errno.ENOSPC if error.sqlite_errorcode == sqlite3.SQLITE_FULL else errno.EIO
        raise OSError(code, os.strerror(code), str(folder / DATABASE)) from error
    save_array(folder / LABELS, np.array(labels, np.int32).reshape(-1, 3).T.copy())


def _fill(database: sqlite3.Connection, passages: Iterable[Passage]) -> "array[int]":
    """Returns each passage's kind, owner, and the number of its run of passages that go on."""
    database.executescript(SCHEMA)
    labels, run, vocabulary, languages = array("i"), 0, set[str](), set[str]()
    numbered = enumerate(_with_terms(passages))
    while some := list(islice(numbered, WRITTEN_AT_ONCE)):
        rows, bodies = [], []
        for id_, (passage, terms, next_term) in some:
            run += not passage.goes_on
            labels.extend((passage.kind, passage.owner, run))
            vocabulary.update(terms)
            languages.add(passage.language)
            times = array("f", chain.from_iterable(passage.times)).tobytes()
            rows.append((id_, passage.language, passage.text, times))
            bodies.append((id_, " ".join(terms + pairs(terms + next_term))))
        database.executemany("INSERT INTO passages VALUES (?, ?, ?, ?)", rows)
        database.executemany("INSERT INTO terms (rowid, body) VALUES (?, ?)", bodies)
    database.executemany("INSERT INTO vocabulary VALUES (?)", zip(sorted(vocabulary)))
    database.executemany("INSERT INTO languages VALUES (?)", zip(sorted(languages)))
    database.execute("INSERT INTO terms (terms) VALUES ('optimize')")
    database.execute("CREATE VIRTUAL TABLE temp.counts USING fts5vocab(main, terms, row)")
    for [term] in database.execute("SELECT term FROM counts WHERE doc > ?", [COMMON]).fetchall():
        database.execute("INSERT INTO common VALUES (?, ?)", [term, _matching(database, term).data])
    return labels


def _matching(database: sqlite3.Connection, term: str) -> NDArray[np.int32]:
    """As one text, since a tuple for each row would take several times as long."""
    statement = "SELECT group_concat(rowid) FROM terms WHERE terms MATCH ?"
    [[ids]] = database.execute(statement, [f'"{term}"'])  # a term holds no quote
    return np.sort(np.fromstring(ids or "", np.int32, sep=","))


def _with_terms(passages: Iterable[Passage]) -> Iterator[tuple[Passage, list[str], list[str]]]:
    """Each with its terms, and the first of a passage that goes on from it."""
    termed = ((each, stems(each.text, each.language)) for each in passages)
    for one, following in pairwise(chain(termed, [None])):
        assert one is not None
        yield *one, following[1][:1] if following and following[0].goes_on else []


class TextIndex:
    """Threads may share it. A passage's id is its place in the order in which they came."""

    def __init__(self, folder: Path) -> None:
        self.kinds, self.owners, self.runs = np.asarray(np.load(folder / LABELS, mmap_mode="r"))
        address = f"{(folder / DATABASE).absolute().as_uri()}?immutable=1"
        self._database = sqlite3.connect(address, uri=True, check_same_thread=False)
        self._turn = Lock()
        self.languages = [language for [language] in self._ask("SELECT * FROM languages")]

    def __len__(self) -> int:
        return len(self.kinds)

    def _ask(self, statement: str, *values: object) -> list[tuple]:
        with self._turn:
            return self._database.execute(statement, values).fetchall()

    def holding(self, terms: Iterable[str]) -> NDArray[np.int32]:
        """The passages with any of the terms, in order."""
        return reduce(np.union1d, map(self._holding, terms))

    def _holding(self, term: str) -> NDArray[np.int32]:
        for [passages] in self._ask("SELECT passages FROM common WHERE term = ?", term):
            return np.frombuffer(passages, np.int32)
        with self._turn:
            return _matching(self._database, term)

    def terms_like(self, term: str) -> list[str]:
        """Those that start with the same letter, and are about as long."""
        statement = (
            "SELECT group_concat(term, ' ') FROM vocabulary "
            "WHERE term >= ? AND term < ? AND abs(length(term) - ?) <= 2"
        )
        [[terms]] = self._ask(statement, term[0], f"{term[0]}\U0010ffff", len(term))
        return (terms or "").split()

    def onwards(self, passage: int, most: int) -> list[Stored]:
        """The passage, and those that go on from it."""
        count = int(np.count_nonzero(self.runs[passage : passage + most] == self.runs[passage]))
        statement = "SELECT language, text, times FROM passages WHERE id >= ? ORDER BY id LIMIT ?"
        return [Stored(*row) for row in self._ask(statement, passage, count)]
