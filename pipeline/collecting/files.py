"""Each collection is one JSON file, which a change replaces whole while it holds the lock.

So a reader needs no lock, a kill leaves the old file or the new one, and a copy is a backup.
"""

import errno
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path

from pydantic import TypeAdapter

from shotseek.operating_system import sync
from shotseek.pipeline.collecting.records import ID, Record, as_name, is_same_name
from shotseek.pipeline.collecting.results import CollectionInfo, Collections
from shotseek.pipeline.common.errors import InputError, NotFoundError, StoreError
from shotseek.pipeline.store.locks import Lock
from shotseek.pipeline.store.store import WORK

MOST_COLLECTIONS = 1000
FILES = f"{'[0-9a-f]' * 16}.json"


@cache
def _reader() -> TypeAdapter[Record]:
    return TypeAdapter(Record)


def _read(path: Path) -> Record:
    try:
        record = _reader().validate_json(path.read_bytes())
    except ValueError:
        raise StoreError(f"{path} is damaged: restore that collection from a backup.") from None
    except PermissionError:
        raise StoreError(f"{path} holds a collection that this user may not read.") from None
    record.id = path.stem  # a user may have copied the file
    return record


@lru_cache(2 * MOST_COLLECTIONS)
def _summed_up(path: Path, stamp: tuple[int, ...]) -> tuple[str, CollectionInfo]:
    """Every open page asks for the list every few seconds."""
    record = _read(path)
    return record.made, record.info()


def _listed(folder: Path) -> tuple[list[CollectionInfo], list[str]]:
    found, damaged = [], []
    for path in sorted(folder.glob(FILES)):
        try:
            status = path.stat()
            found.append(_summed_up(path, (status.st_ino, status.st_ctime_ns, status.st_size)))
        except FileNotFoundError:  # it was deleted just now
            continue
        except StoreError as error:
            damaged.append(str(error))
    return [info for _, info in sorted(found, key=lambda each: each[0])], damaged


class CollectionFiles:
    def __init__(self, store: Path) -> None:
        self._work = store / WORK
        self._folder = self._work / "collections"
        self._deleted = self._folder / "deleted"

    def _read_only(self) -> str:
        return (
            f"Collections cannot be changed, because {self._work} is read-only: "
            "make that one folder writable, or link it to one that is."
        )

    def listing(self) -> Collections:
        nearest = next(each for each in (self._folder, *self._folder.parents) if each.exists())
        collections, damaged = _listed(self._folder)
        read_only = None if os.access(nearest, os.W_OK) else self._read_only()
        return Collections(collections, read_only, damaged)

    def _find(self, name: str, folder: Path) -> Path | None:
        """Of several deleted ones with that name, the newest."""
        if ID.fullmatch(name):
            return path if (path := folder / f"{name}.json").exists() else None
        ids = [info.id for info in _listed(folder)[0] if is_same_name(info.name, name)]
        return folder / f"{ids[-1]}.json" if ids else None

    def has(self, name: str) -> bool:
        return self._find(name, self._folder) is not None

    def read(self, name: str) -> Record:
        """By its name or its id."""
        if path := self._find(name, self._folder):
            with suppress(FileNotFoundError):
                return _read(path)
        if path := self._find(name, self._deleted):
            raise NotFoundError(f"The collection {_read(path).name!r} was deleted.")
        damaged = _listed(self._folder)[1]
        raise NotFoundError(" ".join([f"The store has no collection {name!r}.", *damaged]))

    @contextmanager
    def changing(self) -> Iterator[None]:
        """The calls below are made within this. Its lock is not the one that `index` holds."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with Lock(self._folder / "lock", os.O_WRONLY | os.O_CREAT, shared=False, wait=True):
                yield
        except OSError as error:
            if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
                raise StoreError(self._read_only()) from None
            raise StoreError(
                f"The change was not saved in {self._work}: {error.strerror}."
            ) from None

    def free_name(self, name: str, but: Record | None = None) -> str:
        for info in _listed(self._folder)[0]:
            if is_same_name(info.name, name) and not (but and but.id == info.id):
                raise InputError(f"There is already a collection {info.name!r}.")
        return as_name(name)

    def new(self, name: str) -> Record:
        if len(list(self._folder.glob(FILES))) >= MOST_COLLECTIONS:
            raise InputError(f"A store has {MOST_COLLECTIONS:,} collections at most.")
        return Record(self.free_name(name))

    def write(self, record: Record) -> None:
        record.revision += 1
        (draft := self._folder / "draft").unlink(missing_ok=True)  # another user's, after a kill
        draft.write_text(json.dumps(record, default=vars, separators=(",", ":")))
        sync(draft, drive_too=True)
        draft.replace(self._folder / f"{record.id}.json")
        sync(self._folder)

    def delete(self, record: Record) -> None:
        self._deleted.mkdir(exist_ok=True)
        (self._folder / f"{record.id}.json").replace(self._deleted / f"{record.id}.json")
        sync(self._folder)

    def restore(self, name: str) -> Record | None:
        """None unless the name is only that of a deleted one."""
        if self.has(name) or not (path := self._find(name, self._deleted)):
            return None
        self.free_name((record := _read(path)).name)
        path.replace(self._folder / path.name)
        sync(self._folder)
        return record
