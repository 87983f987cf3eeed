"""Locks that the operating system frees when their holder dies, so that none is ever stale."""

import os
import weakref
from pathlib import Path

from shotseek.operating_system import lock


class Lock:
    """Held until it is closed, or until nothing refers to it."""

    def __init__(self, path: Path, access: int, *, shared: bool, wait: bool) -> None:
        descriptor = os.open(path, access, 0o666)
        self.close = weakref.finalize(self, os.close, descriptor)
        try:
            lock(descriptor, shared=shared, wait=wait)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> "Lock":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def share(path: Path, create: bool = False) -> Lock:
    """Waits while someone has it alone. It needs no right to write to the file."""
    return Lock(path, os.O_RDONLY | (os.O_CREAT if create else 0), shared=True, wait=True)


def take(path: Path, wait: bool = False) -> Lock | None:
    """None if anyone else has it. NFS grants this only on a file that is open for writing."""
    try:
        return Lock(path, os.O_WRONLY | os.O_CREAT, shared=False, wait=wait)
    except BlockingIOError:
        return None
