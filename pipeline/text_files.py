"""The one place where a user's text file becomes lines."""

import re
from collections.abc import Iterator
from pathlib import Path

from pipeline.errors import InputError


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not UTF-8 text; save it as UTF-8."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def numbered_lines(path: Path, keep_indent: bool = False) -> Iterator[tuple[int, str]]:
    """The lines that hold something, stripped. A spreadsheet's empty row is only separators."""
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if "\0" in line:
            raise InputError(f"{path}, line {number}: this is not UTF-8 text; save it as UTF-8.")
        if line.replace(",", "").replace(";", "").strip():
            yield number, line.rstrip() if keep_indent else line.strip()


def unquoted(cell: str) -> str:
    """A line's last cell, without the quotes and empty cells that a spreadsheet adds."""
    cell = cell.rstrip(",;\t ")
    quoted = re.fullmatch(r'"((?:[^"]|"")*)"', cell)
    return quoted[1].replace('""', '"') if quoted else cell
