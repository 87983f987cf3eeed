"""What a walk needs of a source, on a disk or at an address that fsspec knows."""

import os
import secrets
import stat
from collections import defaultdict
from collections.abc import Generator, Iterable
from contextlib import suppress
from errno import ENOENT
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

from shotseek.extractors.remote import S3, RemotePath, Status
from shotseek.operating_system import is_address
from shotseek.pipeline.common.digests import cache_folder, fingerprint

# These list a thousand files a request, whatever folders they are in. That pays in a folder of
# many folders. It would not at V3C's top, where one of a few holds a million pictures.
FLAT, MANY_FOLDERS = (*S3, "gs", "gcs"), 8
READ_BY_EACH_RUN, SMALL_BYTES = (".tsv", ".json"), 1 << 20  # V3C's


class Entry(Protocol):
    """As much of `os.DirEntry` as is needed."""

    @property
    def name(self) -> str: ...
    @property
    def path(self) -> str: ...
    def is_dir(self) -> bool: ...
    def is_symlink(self) -> bool: ...


class Source(Protocol):
    def path(self, place: str) -> Path: ...

    def single_file(self, place: str) -> Path | None:
        """None for a folder. If it is neither, that is an `OSError`."""

    def scan(self, folder: str) -> Iterable[Entry]: ...

    def real(self, folder: str) -> str:
        """The same for every link to one folder."""

    def head(self, file: str, length: int) -> bytes:
        """Its first bytes, or none if they cannot be had."""


def source_at(place: str) -> Source:
    return RemoteSource() if is_address(place) else LocalSource()


def listed_path(place: str) -> Path:
    """For indexing, which goes by one listing of each remote folder."""
    return source_at(place).path(place)


class LocalSource:
    def path(self, place: str) -> Path:
        return Path(place)

    def single_file(self, place: str) -> Path | None:
        return None if stat.S_ISDIR(os.stat(place).st_mode) else Path(place)

    def scan(self, folder: str) -> Iterable[Entry]:
        with os.scandir(folder) as entries:
            return list(entries)

    def real(self, folder: str) -> str:
        return os.path.realpath(folder)

    def head(self, file: str, length: int) -> bytes:
        if os.path.isfile(file):  # opening a pipe would wait for ever
            with suppress(OSError), open(file, "rb", buffering=0) as opened:
                return opened.read(length)
        return b""


class _RemoteEntry(NamedTuple):
    name: str
    path: str
    mode: int

    def is_dir(self) -> bool:
        return stat.S_ISDIR(self.mode)

    def is_symlink(self) -> bool:
        return False


class RemoteSource:
    def path(self, place: str) -> "ListedPath":
        return ListedPath(place)

    def single_file(self, place: str) -> Path | None:
        """The folder above is not asked, since a key or a web server may not list it."""
        with suppress(FileNotFoundError, PermissionError):
            if ListedPath(place).entries():
                return None
        _folders.pop(place, None)
        return None if stat.S_ISDIR(RemotePath(place).stat().st_mode) else RemotePath(place)

    def scan(self, folder: str) -> Iterable[Entry]:
        path = ListedPath(folder)
        entries = [_RemoteEntry(n, f"{folder}/{n}", s.st_mode) for n, s in path.entries().items()]
        unlisted = sum(each.is_dir() and each.path not in _folders for each in entries)
        if unlisted > MANY_FOLDERS and folder.partition(":")[0] in FLAT:
            _list_all_below(path)
        return entries

    def real(self, folder: str) -> str:
        return folder

    def head(self, file: str, length: int) -> bytes:
        with suppress(OSError):
            return ListedPath(file).kept_bytes(length)
        return b""


_folders: dict[str, dict[str, Status]] = {}  # the remote ones that are listed, by their addresses
_refusals: dict[str, tuple[Any, ...]] = {}  # those that are missing or closed to us


def forget_listings() -> None:
    _folders.clear()
    _refusals.clear()


def _is_name(name: str) -> bool:
    """Not a folder's own placeholder, nor a web page's link to itself."""
    return name not in ("", ".", "..") and name[0] not in "?#"


def _list_all_below(top: RemotePath) -> None:
    def find(system: Any, name: str) -> dict[str, Any]:
        found = system.find(name, detail=True)
        return {key.removeprefix(f"{name}/"): info for key, info in found.items()}

    folders: dict[str, dict[str, Status]] = defaultdict(dict)
    for key, info in top.ask(find).items():
        *above, name = key.split("/")
        if all(map(_is_name, above)):
            folder = str(top)
            for each in above:
                folders[folder][each] = Status(stat.S_IFDIR, 0, 0)
                folder += f"/{each}"
            entries = folders[folder]
            if _is_name(name):
                entries.setdefault(name, Status.of(info))
    _folders.update(folders)


class ListedPath(RemotePath):
    """It tells of itself from its folder's listing, so an unchanged video costs no request."""

    def __reduce__(self) -> tuple[Any, ...]:
        return RemotePath, (str(self),)  # a worker must see the file as it is now

    def entries(self) -> dict[str, Status]:
        def list_folder(system: Any, name: str) -> dict[str, Status]:
            entries = {}
            for info in system.ls(name, detail=True):
                folder, _, own = info["name"].rstrip("/").rpartition("/")
                if folder.strip("/") == name.strip("/") and _is_name(own):
                    is_told = info["size"] is not None or info["type"] == "directory"
                    entries[own] = Status.of(info if is_told else system.info(info["name"]))
            return entries

        if refusal := _refusals.get(str(self)):
            raise OSError(*refusal, str(self))
        if (entries := _folders.get(str(self))) is None:
            try:
                entries = _folders[str(self)] = self.ask(list_folder)
            except (FileNotFoundError, PermissionError) as error:
                _refusals[str(self)] = error.args
                raise
        return entries

    def stat(self, *, follow_symlinks: bool = True) -> Any:
        if str(self) in _folders:
            return Status(stat.S_IFDIR, 0, 0)
        if len(self.parts) <= 2:  # a bucket
            return super().stat()
        if status := self.parent.entries().get(self.name):
            return status
        raise FileNotFoundError(ENOENT, os.strerror(ENOENT), str(self))

    def iterdir(self) -> Generator[Self, None, None]:
        return (self / name for name in self.entries())

    def kept_bytes(self, length: int) -> bytes:
        """Its first bytes. They are fetched once for as long as the file stays the same."""
        kept = cache_folder() / "remote" / fingerprint([str(self), self.stat(), length])
        with suppress(OSError):
            return kept.read_bytes()
        content = super()._open_bytes().read(length)
        with suppress(OSError):
            kept.parent.mkdir(parents=True, exist_ok=True)
            (draft := kept.with_name(secrets.token_hex(16))).write_bytes(content)
            draft.replace(kept)
        return content

    def _open_bytes(self) -> Any:
        if self.suffix in READ_BY_EACH_RUN and (size := self.stat().st_size) <= SMALL_BYTES:
            return BytesIO(self.kept_bytes(size))
        return super()._open_bytes()
