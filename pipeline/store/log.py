"""The commit log: numbered JSON files, each written once."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from shotseek.operating_system import put_if_absent, sync
from shotseek.pipeline.common.digests import fingerprint
from shotseek.pipeline.common.errors import StoreError

Entry = dict[str, Any]

CHECKPOINTS = "checkpoints"


class EntryLost(StoreError):
    """An entry of the log is missing or damaged."""


def file_name(number: int) -> str:
    return f"{number:08d}.json"


def numbers_in(folder: Path) -> list[int]:
    return sorted(int(path.stem) for path in folder.glob(f"{'[0-9]' * 8}.json"))


def checked(entry: Entry) -> Entry:
    return entry | {"checksum": fingerprint(entry)}


def read_checked(path: Path, must_have_checksum: bool = False) -> Entry | None:
    """None if the file is missing or damaged."""
    with suppress(FileNotFoundError, ValueError, TypeError):
        entry = dict(json.loads(path.read_bytes()))
        checksum = entry.pop("checksum", None)
        if checksum == fingerprint(entry) or (entry and not (checksum or must_have_checksum)):
            return entry
    return None


@contextmanager
def _drafted(content: Entry, scratch: Path) -> Iterator[Path]:
    draft = scratch / uuid.uuid4().hex
    try:
        draft.write_text(json.dumps(content))
        sync(draft, drive_too=True)  # and with it all that the entry names
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def write_once(path: Path, content: Entry, scratch: Path) -> bool:
    """False if `path` exists. Of two writers exactly one wins."""
    try:
        with _drafted(content, scratch) as draft:
            put_if_absent(draft, path)
    except FileExistsError:
        return False
    sync(path.parent)
    return True


def replace(path: Path, content: Entry, scratch: Path) -> None:
    with _drafted(content, scratch) as draft:
        draft.replace(path)
    sync(path.parent)


class Log:
    """What no entry names is deleted as a leftover, so a damaged log must never pass for whole."""

    def __init__(self, store: Path) -> None:
        self._folder, self._scratch = store / "log", store / "tmp"
        self._generations, self._checkpoints = store / "generations", store / CHECKPOINTS
        self._head = store / "head"  # the log has at least this many entries

    def path(self, number: int) -> Path:
        return self._folder / file_name(number)

    def _head_number(self) -> int:
        with suppress(OSError, ValueError):
            return int(self._head.read_bytes())
        return 0

    def last_number(self) -> int:
        least = int(any(self._generations.glob("[!.]*")))  # settings come before a generation
        listed = (*numbers_in(self._checkpoints), *numbers_in(self._folder))
        return max(least, self._head_number(), *listed)

    def read(self, number: int) -> Entry:
        if (entry := read_checked(self.path(number))) is None:
            raise EntryLost(f"The store is damaged: {self.path(number)} is missing or unreadable.")
        return entry

    def after(self, number: int, thorough: bool = True) -> Iterator[Entry]:
        """A thorough reading lists the folder, which shows any gap. Others only look for news."""
        if thorough or self.path(number + 1).exists() or self._head_number() > number:
            yield from map(self.read, range(number + 1, self.last_number() + 1))

    def append(self, entry: Entry) -> int:
        """Returns its number."""
        number, content = self.last_number() + 1, checked(entry)
        while not write_once(self.path(number), content, self._scratch):
            number += 1
        with suppress(OSError):  # the commit stands; a head that lags only guards less
            (draft := self._scratch / uuid.uuid4().hex).write_text(str(number))
            draft.replace(self._head)
        return number
