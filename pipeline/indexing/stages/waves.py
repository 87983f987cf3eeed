"""Cut a run's files into growing waves, so that decoding starts before all of them are hashed."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Generic, NamedTuple, Protocol, TypeVar

FIRST_FILES, FIRST_BYTES = 32, 128 << 20
MOST_GROWTH = 64
OPENING_FILES = 96  # the smallest, which go first: they are soonest searchable


class HasPath(Protocol):
    @property
    def path(self) -> Path: ...


File = TypeVar("File", bound=HasPath)


class Wave(NamedTuple, Generic[File]):
    files: list[File]
    is_opening: bool
    files_left: int
    bytes_left_a_byte: float  # for each byte of this wave and those before it


def _size(file: HasPath) -> int:
    with suppress(OSError):  # hashing will report it
        return file.path.stat().st_size
    return 0


def waves(files: Sequence[File]) -> Iterator[Wave[File]]:
    sizes = [_size(file) for file in files]
    opening = sorted(range(len(files)), key=sizes.__getitem__)[:OPENING_FILES]
    order = [*opening, *sorted(set(range(len(files))) - set(opening))]
    start, growth, done, total = 0, 1, 0, sum(sizes)
    while start < len(order):
        stop, size = start + 1, sizes[order[start]]
        while stop < min(len(order), start + growth * FIRST_FILES):
            if size + sizes[order[stop]] > growth * FIRST_BYTES:
                break
            stop, size = stop + 1, size + sizes[order[stop]]
        done += size
        wave = [files[at] for at in order[start:stop]]
        yield Wave(wave, start < OPENING_FILES, len(order) - stop, (total - done) / max(done, 1))
        start, growth = stop, min(2 * growth, MOST_GROWTH)
