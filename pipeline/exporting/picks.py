"""Read a user's list of shots: saved JSON, a table with a `shot` column, a run, or an id a line."""

import csv
import json
from collections.abc import Container, Iterator
from pathlib import Path
from urllib.parse import unquote

from pipeline.errors import InputError, NotFoundError
from pipeline.text_files import MOST_TITLE_LINES, numbered, read_text, unquoted

MOST_BYTES = 256_000_000
HEADINGS = ("shot", "shots", "shotid")
RUN_COLUMNS = 6

Named = tuple[str, list[str]]  # where a shot is named, and the ids that may be meant


def read_picks(path: Path, known: Container[str]) -> list[str]:
    if path.is_file() and path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is larger than the limit of {MOST_BYTES // 10**6} MB.")
    text = read_text(path)
    first = text.lstrip().partition("\n")[0].strip()
    is_json = first[:1] == "{" or first == "[" or first[:2] in ('["', "[{", "[]", "[ ")
    is_json = is_json and first not in known  # a video may be named {draft}
    shots = []
    for where, meant in _in_json(path, text) if is_json else _in_lines(path, text, known):
        if not (found := [shot for shot in meant if shot in known]):
            raise NotFoundError(f"{path}, {where}: the store has no shot {meant[0]!r}.")
        shots.append(found[0])
    if not shots:
        raise InputError(f"{path} names no shot.")
    return shots


def _in_json(path: Path, text: str) -> Iterator[Named]:
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: this is not JSON: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path} is not JSON as `shotseek search --json` writes it.") from None
    hits = content.get("hits") if isinstance(content, dict) else content
    if not isinstance(hits, list):
        raise InputError(f'{path} should hold a list of shots, or have one under "hits".')
    for number, hit in enumerate(hits, start=1):
        later = hit.get("then") if isinstance(hit, dict) else None
        for each in (hit, later) if later else (hit,):
            shot = each.get("shot") if isinstance(each, dict) else each
            if not isinstance(shot, str):
                raise InputError(f'{path}, hit {number}: expected an id, or one under "shot".')
            yield f"hit {number}", [shot]


def _in_lines(path: Path, text: str, known: Container[str]) -> Iterator[Named]:
    lines = list(numbered(text.split("\n"), path))
    for number, line in lines[:MOST_TITLE_LINES]:
        if line in known:
            break
        if _heading(line) in HEADINGS:  # of a single column, whose ids may hold commas
            lines = [each for each in lines if each[0] > number]
            break
        for separator in ",;\t|":
            if any(_heading(cell) in HEADINGS for cell in line.split(separator)):
                yield from _in_table(path, text.split("\n"), number, separator)
                return
    for number, line in lines:
        meant = [line, *_as_written(unquoted(line))]
        if len(fields := line.split()) == RUN_COLUMNS and fields[3].isdecimal():
            meant += [fields[2], unquote(fields[2])]
        if line[0] != "#" or line in known:
            yield f"line {number}", meant


def _in_table(path: Path, lines: list[str], header: int, separator: str) -> Iterator[Named]:
    rows = csv.reader(lines[header - 1 :], delimiter=separator, skipinitialspace=True, strict=True)
    try:
        headings = [_heading(cell) for cell in next(rows)]
        columns = [at for at, heading in enumerate(headings) if heading in HEADINGS]
        if len(columns) != 1:
            raise InputError(f"{path}, line {header}: expected one column named shot.")
        for row in rows:
            if "".join(row).strip() and [_heading(cell) for cell in row] != headings:
                where = f"line {header - 1 + rows.line_num}"
                if columns[0] >= len(row) or not row[columns[0]].strip():
                    raise InputError(f"{path}, {where}: the column shot is empty.")
                yield where, _as_written(row[columns[0]])
    except csv.Error as error:
        raise InputError(f"{path}, line {header - 1 + rows.line_num}: {error}.") from None


def _heading(cell: str) -> str:
    return "".join(filter(str.isalnum, cell.lower()))


def _as_written(cell: str) -> list[str]:
    """An export puts an apostrophe before what looks like a formula, and a spreadsheet may not."""
    return [cell.removeprefix("'"), cell, cell.strip().removeprefix("'")]
