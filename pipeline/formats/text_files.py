"""The one place where a user's text file becomes lines."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from shotseek.pipeline.common.errors import InputError

MOST_TITLE_LINES = 10

_SURROGATE = re.compile(r"[\udc80-\udcff]")
_EMPTY_ROW = re.compile(r'(?:[\s,;]|"")*')


_pipes: ContextVar[dict[Path, str]] = ContextVar("pipes")


@contextmanager
def keeping_pipes() -> Iterator[None]:
    """For a command that may read a file twice: `read_text` gives a pipe's text again."""
    token = _pipes.set({})
    try:
        yield
    finally:
        _pipes.reset(token)


def read_text(path: Path) -> str:
    kept = _pipes.get({})
    if path in kept:
        return kept[path]
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not UTF-8 text; save it as UTF-8."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if not path.is_file():
        kept[path] = text
    return text


def numbered_lines(path: Path, keep_indent: bool = False) -> Iterator[tuple[int, str]]:
    """The lines that hold something, stripped. A spreadsheet's empty row is only separators.

    The file is not read whole, since word vectors run to gigabytes.
    """
    try:
        # A byte that is not UTF-8 becomes a surrogate, so that its line can be named.
        with path.open(encoding="utf-8-sig", errors="surrogateescape") as lines:
            yield from numbered(lines, path, keep_indent)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def numbered(
    lines: Iterable[str], path: Path, keep_indent: bool = False
) -> Iterator[tuple[int, str]]:
    """The same, of a file that is read already: a pipe cannot be read twice."""
    for number, line in enumerate(lines, start=1):
        if "\0" in line or (not line.isascii() and _SURROGATE.search(line)):
            raise InputError(f"{path}, line {number}: this is not UTF-8 text; save it as UTF-8.")
        if not _EMPTY_ROW.fullmatch(line):
            yield number, line.rstrip() if keep_indent else line.strip()


def unquoted(cell: str) -> str:
    """A line's last cell, without the quotes and empty cells that a spreadsheet adds."""
    cell = cell.rstrip(",;\t ")
    quoted = re.fullmatch(r'"((?:[^"]|"")*)"', cell)
    return quoted[1].replace('""', '"') if quoted else cell
