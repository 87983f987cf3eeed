"""A DVD cuts a title into files of a gigabyte, in the middle of a frame. They are read as one.

A title goes by the path of its first file.
"""

import bisect
import io
import itertools
import os
import re
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from shotseek.extractors.remote import RemotePath

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_PART = re.compile(r"(vts_\d\d_)([1-9])\.vob", re.IGNORECASE | re.ASCII)
_MENU = re.compile(r"(vts_\d\d_0|video_ts)\.vob", re.IGNORECASE | re.ASCII)


def is_menu(name: str) -> bool:
    return bool(_MENU.fullmatch(name))


def _title_files(path: Path) -> list[Path]:
    """The unbroken run of a title's files that holds this one. After a gap, another begins."""
    if not (match := _PART.fullmatch(path.name)):
        return [path]
    title, number = match[1].lower(), int(match[2])
    names: dict[int, str] = {}
    with suppress(OSError):  # opening the file will say why
        for name in sorted(each.name for each in path.parent.iterdir()):
            if (other := _PART.fullmatch(name)) and other[1].lower() == title:
                names.setdefault(int(other[2]), name)
    if names.get(number) != path.name:
        return [path]
    first = last = number
    while first - 1 in names:
        first -= 1
    while last + 1 in names:
        last += 1
    return [path.with_name(names[each]) for each in range(first, last + 1)]


def is_part(name: str) -> bool:
    return bool(_PART.fullmatch(name))


def is_later_part(path: Path) -> bool:
    return _title_files(path)[0] != path


def parts_of(path: Path) -> list[Path]:
    """The files of the video at `path`: only itself, unless it begins a title."""
    files = _title_files(path)
    return files if files[0] == path else [path]


def concat_address(parts: list[Path]) -> str:
    """For FFmpeg, started in their folder: its name might hold a bar, which cannot be escaped."""
    return "concat:" + "|".join(part.name for part in parts)


def open_bytes(path: Path) -> io.BufferedReader:
    """All of the video at `path`."""
    parts = parts_of(path)
    return path.open("rb") if len(parts) == 1 else io.BufferedReader(Joined(parts))


class Joined(io.RawIOBase):
    """Files end to end. None on a disk is kept open, so this needs no closing."""

    def __init__(self, parts: list[Path]) -> None:
        self._parts, self._at = parts, 0
        self._remote = [part.open("rb") for part in parts if isinstance(part, RemotePath)]
        self.starts = [0, *itertools.accumulate(part.stat().st_size for part in parts)]

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._at, os.SEEK_END: self.starts[-1]}
        self._at = max(0, origins[whence] + offset)
        return self._at

    def readinto(self, buffer: "WriteableBuffer") -> int:
        number = bisect.bisect_right(self.starts, self._at) - 1
        if number == len(self._parts):
            return 0
        part = self._parts[number]
        with nullcontext(self._remote[number]) if self._remote else part.open("rb") as file:
            file.seek(self._at - self.starts[number])
            count = file.readinto(buffer)
        self._at += count
        return count
