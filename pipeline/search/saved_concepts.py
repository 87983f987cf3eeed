"""Searches that users have saved under names, and which of those names a sentence holds."""

import errno
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from pydantic import TypeAdapter

from shotseek.pipeline.common.errors import InputError, NotFoundError, StoreError
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.common.results import SavedConcept
from shotseek.pipeline.concepts.bank import LONGEST_WANTED
from shotseek.pipeline.concepts.words import STOP_WORDS, words
from shotseek.pipeline.search.filters import marked_rows
from shotseek.pipeline.search.near_names import did_you_mean
from shotseek.pipeline.search.query import has_operators, parse
from shotseek.pipeline.search.request import SearchRequest
from shotseek.pipeline.search.shot_lookup import ShotLookup
from shotseek.pipeline.store.locks import Lock
from shotseek.pipeline.store.seals import whole_file
from shotseek.pipeline.store.store import WORK

FILE = f"{WORK}/concepts/saved.json"
MOST_SAVED = 1000


def _spaced(text: str) -> str:
    return f" {' '.join(words(text))} "


class SavedNames:
    def __init__(self, saved: Sequence[SavedConcept] = ()) -> None:
        self._by_name = {_spaced(each.name): each for each in saved}

    def places_in(self, text: str) -> dict[int, SavedConcept]:
        """The concept that each of the text's words belongs to, if any. Longer names go first."""
        typed, spaced, places = words(text), _spaced(text), dict[int, SavedConcept]()
        for name in sorted(filter(spaced.__contains__, self._by_name), key=len, reverse=True):
            for start in range(len(typed)):
                span = range(start, start + len(name.split()))
                if typed[start : span.stop] == name.split() and places.keys().isdisjoint(span):
                    places |= dict.fromkeys(span, self._by_name[name])
        return places

    def named_in(self, text: str) -> list[SavedConcept]:
        return [*{each.name: each for each in self.places_in(text).values()}.values()]

    def are_all_of(self, text: str) -> bool:
        places = self.places_in(text)
        rest = (word for place, word in enumerate(words(text)) if place not in places)
        return bool(places) and STOP_WORDS.issuperset(rest)


@lru_cache(4)
def _read(path: Path, stamp: tuple[int, ...]) -> list[SavedConcept]:
    try:
        return TypeAdapter(list[SavedConcept]).validate_json(path.read_bytes())
    except ValueError:
        raise StoreError(f"{path} is damaged: restore it from a backup, or delete it.") from None


def read_saved(store: Path) -> list[SavedConcept]:
    if not (path := store / FILE).exists():
        return []
    status = path.stat()
    return list(_read(path, (status.st_ino, status.st_ctime_ns, status.st_size)))


def saved_names(store: Path) -> SavedNames:
    """For a search, which goes on without them if they cannot be read."""
    try:
        return SavedNames(read_saved(store))
    except (StoreError, OSError) as error:
        log.warning("No saved concept is used. %s", error)
        return SavedNames()


def described(name: str, request: SearchRequest, shots: ShotLookup) -> SavedConcept:
    """Its examples are named by their footage, so it outlives their ids."""
    name = " ".join(name.encode(errors="replace").decode().split())
    if len(name) > LONGEST_WANTED or has_operators(name) or STOP_WORDS.issuperset(words(name)):
        raise InputError(
            f"A concept's name may have {LONGEST_WANTED} characters and no AND, OR or NOT, and "
            'needs more than small words such as "the".'
        )
    if not (request.query.strip() or request.like):
        raise InputError("A concept needs a query, or a shot that is like it.")
    if query := request.query.encode(errors="replace").decode().strip():
        parse(query)
    like, unlike = (
        [shots.hit(row).reference for row in rows] for rows in marked_rows(shots, request)
    )
    return SavedConcept(name, query, like, unlike)


@contextmanager
def _changing(store: Path) -> Iterator[dict[str, SavedConcept]]:
    path = store / FILE
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with Lock(path.with_name("lock"), os.O_WRONLY | os.O_CREAT, shared=False, wait=True):
            yield (saved := {_spaced(each.name): each for each in read_saved(store)})
            with whole_file(path) as draft:
                draft.write_text(json.dumps([*map(vars, saved.values())], indent=1))
    except OSError as error:
        why = "it is read-only" if error.errno in (errno.EROFS, errno.EACCES) else error.strerror
        raise StoreError(f"The change was not saved in {store / WORK}: {why}.") from None


def save(store: Path, concept: SavedConcept) -> None:
    with _changing(store) as saved:
        saved[_spaced(concept.name)] = concept
        if len(saved) > MOST_SAVED:
            raise InputError(f"A store has {MOST_SAVED:,} saved concepts at most.")


def delete(store: Path, name: str) -> SavedConcept:
    with _changing(store) as saved:
        if not (concept := saved.pop(_spaced(name), None)):
            near = did_you_mean(name, (each.name for each in saved.values()))
            raise NotFoundError(f"The store has no saved concept {name!r}.{near}")
    return concept
