"""Files at an address that fsspec knows, such as `s3://bucket/a.mp4`, as paths that can be read.

`locate` gives the path of a file wherever it lies. Use the path's own `open`, `stat` and `is_file`,
and not `os`'s functions. Every fault is an `OSError` in our own words, since a library's may quote
a credential.
"""

import errno
import hashlib
import io
import os
import stat
import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import suppress
from functools import cache
from pathlib import Path, PosixPath
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

from shotseek.extractors import vitals
from shotseek.operating_system import Address, is_address

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

Answer = TypeVar("Answer")

PAUSES = (0.25, 1.0, 3.0, 8.0)  # seconds between tries
OUTAGE_SECONDS = 30  # after those, each request is tried only once for so long
# A header is near where it is sought, and a decoder reads on and on.
FIRST_BYTES, MOST_BYTES = 1 << 18, 1 << 23
KEPT_BLOCKS = 3  # sound and picture may lie far apart
# What file systems call the thing that changes with a file's content, the best first.
VERSIONS = (
    *("ETag", "etag", "generation", "blob_id", "mtime", "modify"),
    *("LastModified", "Last-Modified", "last_modified", "modificationTime", "created"),
)
S3 = ("s3", "s3a")


class Status(NamedTuple):
    """As much of `os.stat_result` as a server tells."""

    st_mode: int
    st_size: int
    st_mtime_ns: int  # no time, but it too changes with the content
    st_ctime_ns: int = 0

    @classmethod
    def of(cls, info: dict[str, Any]) -> Self:
        if info["type"] == "directory":
            return cls(stat.S_IFDIR, 0, 0)
        version = str(next((info[name] for name in VERSIONS if info.get(name)), "")).strip('"')
        number = int.from_bytes(hashlib.blake2b(version.encode(), digest_size=8).digest())
        return cls(stat.S_IFREG, info["size"] or 0, number)


def locate(place: str | os.PathLike[str]) -> Path:
    return RemotePath(place) if is_address(place) else Path(place)


@cache
def _file_system(server: str, process: int) -> Any:
    """A connection does not survive a fork. Credentials come from the library's own settings."""
    import fsspec

    options: dict[str, Any] = {"use_listings_cache": False, "skip_instance_cache": True}
    if (protocol := server.partition(":")[0]) not in S3:
        return fsspec.url_to_fs(server, **options)[0]
    # Or its own tries would multiply with ours, to many minutes for a server that is down.
    theirs = fsspec.config.conf.get(protocol, {}).get("config_kwargs", {})
    once = {"retries": {"total_max_attempts": 1}} | theirs
    system = fsspec.url_to_fs(server, config_kwargs=once, **options)[0]
    system.retries = 1
    return system


def _explained(error: BaseException) -> tuple[int, str]:
    """An errno, and the reason. Only EIO may pass."""
    cause = error.__cause__ or error
    kind, status = type(cause).__name__, getattr(cause, "status", None)
    if isinstance(error, ImportError):
        return errno.ENOSYS, f"a package is missing ({str(error).rstrip('.')})"
    if isinstance(error, ValueError) and str(error).startswith("Protocol not known"):
        return errno.ENOSYS, "fsspec knows no such protocol"
    if "Credential" in kind or "ProfileNotFound" in kind:
        return errno.EACCES, "no credentials were found"
    if isinstance(error, PermissionError) or status in (401, 403) or "Authentication" in kind:
        return errno.EACCES, "the server denies access"
    # fsspec's HTTP says "not found" of any fault, and gives the true one as its cause.
    is_masked = cause is not error and type(cause).__module__.startswith(("aiohttp", "builtins"))
    if status == 404 or (isinstance(error, FileNotFoundError) and not is_masked):
        return errno.ENOENT, os.strerror(errno.ENOENT)
    if "Connect" in kind or "Timeout" in kind:
        return errno.EIO, "the server does not answer"
    return errno.EIO, f"the request failed ({kind})"


_outages: dict[str, float] = {}  # when each server last failed all tries


class RemotePath(Address, PosixPath):
    """It can only be read."""

    def ask(self, request: Callable[[Any, str], Answer], patient: bool = True) -> Answer:
        """`request` gets the file system and this path's name there. It is tried several times."""
        server = f"{self.parts[0]}//{self.parts[1]}"
        is_out = time.monotonic() - _outages.get(server, -OUTAGE_SECONDS) < OUTAGE_SECONDS
        pauses = deque(PAUSES if patient and not is_out else ())
        while True:
            try:
                system = _file_system(server, os.getpid())
                answer = request(system, system._strip_protocol(str(self)))
            except Exception as error:
                code, reason = _explained(error)
            else:
                _outages.pop(server, None)
                return answer
            if code != errno.EIO or not pauses:
                if code == errno.EIO and patient and not is_out:
                    _outages[server] = time.monotonic()
                raise OSError(code, reason, str(self))
            vitals.step(self)
            time.sleep(pauses.popleft())

    def stat(self, *, follow_symlinks: bool = True) -> Any:
        return Status.of(self.ask(lambda system, name: system.info(name)))

    def _mode(self) -> int:
        with suppress(FileNotFoundError):
            return self.stat().st_mode
        return 0

    def exists(self, **_: Any) -> bool:
        return bool(self._mode())

    def is_file(self, **_: Any) -> bool:
        return stat.S_ISREG(self._mode())

    def is_dir(self, **_: Any) -> bool:
        return stat.S_ISDIR(self._mode())

    def absolute(self) -> Self:
        return self

    def iterdir(self) -> Generator[Self, None, None]:
        names = self.ask(lambda system, name: system.ls(name, detail=False))
        return (self / each.rpartition("/")[2] for each in names if not each.endswith("/"))

    def open(self, mode: str = "r", buffering: int = -1, *text: Any, **named: Any) -> Any:
        if mode.strip("bt") != "r":
            raise OSError(errno.EROFS, os.strerror(errno.EROFS), str(self))
        file = self._open_bytes()
        return file if "b" in mode else io.TextIOWrapper(file, *text, **named)

    def _open_bytes(self) -> Any:
        return io.BufferedReader(RangeReader(self, self.stat().st_size))


class RangeReader(io.RawIOBase):
    """Fetches only what is read, and ever more at once while that goes straight on."""

    def __init__(self, path: RemotePath, size: int) -> None:
        self.name = path.name  # FFmpeg tells some formats by it
        self._path, self._size, self._at = path, size, 0
        self._blocks: deque[tuple[int, bytes]] = deque(maxlen=KEPT_BLOCKS)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._at, os.SEEK_END: self._size}
        self._at = max(0, origins[whence] + offset)
        return self._at

    def readinto(self, buffer: "WriteableBuffer") -> int:
        if self._at >= self._size:
            return 0
        start, block = self._block()
        part = memoryview(block)[self._at - start :][: len(view := memoryview(buffer))]
        view[: len(part)] = part
        self._at += len(part)
        return len(part)

    def _block(self) -> tuple[int, bytes]:
        at, length = self._at, FIRST_BYTES
        for start, block in list(self._blocks):
            if start <= at < start + len(block):
                return start, block
            if 0 <= at - start - len(block) < FIRST_BYTES:
                length = max(length, min(2 * len(block), MOST_BYTES))
                self._blocks.remove((start, block))
        end = min(at + length, self._size)

        def fetch(system: Any, name: str) -> bytes:
            content = system.cat_file(name, start=at, end=end)
            if len(content) != end - at:  # which must never pass for the end of the video
                raise WrongLength
            return content

        self._blocks.append((at, self._path.ask(fetch)))
        vitals.step(self._path)
        return self._blocks[-1]


class WrongLength(Exception):
    """The file has changed, or the server ignores ranges."""
