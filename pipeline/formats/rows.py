"""The rows of a qrels or run file, however its columns are separated."""

import csv
import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.formats.text_files import numbered

# Only what follows the topic tells the separator, since a shot id may hold a comma.
_SEPARATOR = re.compile(r"[^\s,;|]+\s*([,;|])")
_SECOND_COLUMN = re.compile(r"Q?\d(\.\d+)?", re.IGNORECASE)
_DECIMAL_OR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_SAVED_AS_FLOAT = re.compile(r"(\d+)[.,]0+")
# Where a header's best-known names belong; -1 is the last column.
_PLACES = {
    **dict.fromkeys(("topic", "topicid", "qid", "query", "queryid"), 0),
    **dict.fromkeys(("shot", "shotid", "doc", "docid", "docno"), 2),
    **dict.fromkeys(("rank", "stratum"), 3),
    "score": 4,
    **dict.fromkeys(("judgment", "judgement", "relevance", "rel"), -1),
}


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: list[str]

    @property
    def topic(self) -> str:
        whole = _SAVED_AS_FLOAT.fullmatch(self.cells[0])
        return whole[1] if whole else self.cells[0]

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {cause}.")

    def number(self, column: int, name: str) -> float:
        cell = self.cells[column]
        if _DECIMAL_OR_THOUSANDS.fullmatch(cell):
            raise self.error(
                f"the comma in the {name} {cell!r} may mark decimals or thousands; "
                "write it with a decimal point and no comma"
            )
        try:
            value = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            value = math.nan
        if math.isnan(value):
            raise self.error(f"the {name} should be a number, not {cell!r}")
        return value

    def whole_number(self, column: int, name: str) -> int:
        value = self.number(column, name)
        if not value.is_integer():
            raise self.error(f"the {name} should be a whole number, not {self.cells[column]!r}")
        return int(value)


def read_rows(path: Path, text: str, widths: Collection[int]) -> Iterator[Row]:
    """Without comments, and without the title and header above the first row."""
    headings: list[list[str]] = []
    started = False
    for number, line in numbered(text.split("\n"), path):
        try:
            cells = _cells(line, widths)
        except csv.Error as error:
            raise InputError(f"{path}, line {number}: {error}.") from None
        if not cells or cells[0].startswith("#") or cells in headings:  # joined files repeat them
            continue
        started = started or _looks_like_data(cells, widths)
        row = Row(path, number, cells)
        if not started:
            if len(cells) in widths:
                _check_header(row)
            headings.append(cells)
            continue
        if "" in cells:
            raise row.error(f"column {cells.index('') + 1} is empty")
        yield row


def _check_header(row: Row) -> None:
    """Columns are read by place, so a header that gives another order must not pass."""
    names = [re.sub(r"[\W_]", "", cell).lower() for cell in row.cells]
    known = {column: _PLACES[name] for column, name in enumerate(names) if name in _PLACES}
    if len(known) < 3:  # a title may have such words too
        return
    for column, place in known.items():
        expected = min(place, len(names) - 1) % len(names)
        if column != expected:
            raise row.error(
                f"{row.cells[column]!r} should be column {expected + 1}, not {column + 1}"
            )


def _cells(line: str, widths: Collection[int]) -> list[str]:
    if separator := _SEPARATOR.match(line):
        return _split(line, separator[1])
    # Tabs may enclose an id with a space in it, or be mixed with spaces as padding.
    if "\t" in line and len(cells := _split(line, "\t")) in widths and all(cells):
        return cells
    return _split(" ".join(line.split()), " ") if line[0] == '"' else line.split()


def _split(line: str, separator: str) -> list[str]:
    [cells] = csv.reader([line], delimiter=separator, skipinitialspace=True)
    while cells and not cells[-1].strip():
        cells.pop()
    return [cell.strip() for cell in cells]


def _looks_like_data(cells: list[str], widths: Collection[int]) -> bool:
    """Loose on purpose: a faulty first row should be reported, not skipped as a title."""
    if len(cells) > 1 and _SECOND_COLUMN.fullmatch(cells[1]):  # a header may say Q0 too
        return any(c.isdigit() for c in "".join([cells[0], *cells[2:]]))
    return cells[0].isdigit() and len(cells) in widths and any(c.isdigit() for c in cells[1:])
