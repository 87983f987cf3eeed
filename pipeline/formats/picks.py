"""Read a user's list of shots: saved JSON, a table with a `shot` column, a run, or an id a line."""

import csv
import json
import re
import sys
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.results import Hit, Part
from shotseek.pipeline.formats.hit_tables import COLUMNS, Timecodes, annotated, further_keys
from shotseek.pipeline.formats.references import KEY
from shotseek.pipeline.formats.text_files import MOST_TITLE_LINES, numbered, unquoted

MOST_BYTES = 256_000_000
HEADINGS = ("shot", "shots", "shotid")
RUN_COLUMNS = 6
STANDARD_INPUT = Path("standard input")  # its name in messages

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_TIME_HEADING = re.compile(r"(start|end)(?:time)?(?:s|secs?|seconds)?")
_NUMBER = r"-?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d{1,2})?"
_TIME = re.compile(rf"(?:(?:(\d{{1,4}}):)?(\d{{1,6}}):)?({_NUMBER})(?: ?s)?")

Placed = tuple[str, Hit]  # where a pick stands, and what it says


def read_picks(path: Path | None, known: Container[str]) -> Iterator[Placed]:
    """With no `path`, from standard input. The `known` ids settle what a line could mean."""
    return _picks(path or STANDARD_INPUT, _lines(path), known)


def _lines(path: Path | None) -> list[str]:
    """With their ends as they are, since a quoted id may hold one."""
    name, data = path or STANDARD_INPUT, bytearray()
    too_large = InputError(f"{name} is larger than the limit of {MOST_BYTES // 10**6} MB.")
    try:
        if path and path.stat().st_size > MOST_BYTES:
            raise too_large
        with path.open("rb") if path else nullcontext(sys.stdin.buffer) as file:
            while block := file.read(1 << 20):  # a pipe tells no size
                if len(data) + len(block) > MOST_BYTES:
                    raise too_large
                data += block
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from None
    # A byte that is not UTF-8 becomes a surrogate, whose line `numbered` names.
    return _LINE.findall(data.decode("utf-8-sig", "surrogateescape"))


def _picks(path: Path, lines: list[str], known: Container[str]) -> Iterator[Placed]:
    filled = list(numbered(lines, path))
    first = filled[0][1] if filled else ""
    is_json = first[:1] == "{" or first == "[" or first[:2] in ('["', "[{", "[]", "[ ")
    if is_json and first not in known:  # a video may be named {draft}
        return _in_json(path, "".join(lines))
    for number, line in filled[:MOST_TITLE_LINES]:
        if line in known:
            break
        if _heading(line) in HEADINGS:  # of a single column, whose ids may hold commas
            return _in_lines([each for each in filled if each[0] > number], known)
        for separator in ",;\t|":
            if any(_heading(cell) in HEADINGS for cell in line.split(separator)):
                return _in_table(path, lines, number, separator, known)
    return _in_lines(filled, known)


def _in_json(path: Path, text: str) -> Iterator[Placed]:
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: this is not JSON: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path} is not JSON as `shotseek search --json` writes it.") from None
    hits = content.get("hits") if isinstance(content, dict) else content
    if not isinstance(hits, list):
        raise InputError(f'{path} should hold a list of shots, or have one under "hits".')
    query = content.get("query") if isinstance(content, dict) else None
    found_by = {"query": query} if query and isinstance(query, str) else {}
    for number, hit in enumerate(hits, start=1):
        later = hit.get("then") if isinstance(hit, dict) else None
        for each in (hit, later) if later else (hit,):
            said, where = each if isinstance(each, dict) else {"shot": each}, f"hit {number}"
            if not isinstance(said.get("shot"), str):
                raise InputError(f'{path}, {where}: expected an id, or one under "shot".')
            pick, part = _pick(said, f"{path}, {where}"), _part(said, f"{path}, {where}")
            yield where, annotated(replace(pick, part=part), found_by | further_keys(said))


def _in_lines(lines: list[tuple[int, str]], known: Container[str]) -> Iterator[Placed]:
    for number, line in lines:
        meant = [line, *_as_written(unquoted(line))]
        if len(fields := line.split()) == RUN_COLUMNS and fields[3].isdecimal():
            meant += [unquote(fields[2]), fields[2]]
        if line[0] != "#" or line in known:
            yield f"line {number}", _pick({"shot": _first_known(meant, known)}, "")


def _in_table(
    path: Path, lines: list[str], header: int, separator: str, known: Container[str]
) -> Iterator[Placed]:
    rows = csv.reader(lines[header - 1 :], delimiter=separator, skipinitialspace=True, strict=True)
    try:
        headings = next(rows)
        names = [*map(_our_column, headings)]
        for name in filter(None, dict.fromkeys(["shot", *names])):
            if names.count(name) != 1:
                raise InputError(f"{path}, line {header}: expected one column named {name}.")
        ours = {name: at for at, name in enumerate(names) if name}
        further, again = _further_names(headings), [*map(_heading, headings)]
        for row in rows:
            if not "".join(row).strip() or [*map(_heading, row)] == again:
                continue
            where = f"line {header - 1 + rows.line_num}"
            row += [""] * (len(headings) - len(row))
            if not row[ours["shot"]].strip():
                raise InputError(f"{path}, {where}: the column shot is empty.")
            said = {name: row[at].removeprefix("'") for name, at in ours.items()}
            said["shot"] = _first_known(_as_written(row[ours["shot"]]), known)
            columns = {
                further.get(at, f"column {at + 1}"): cell.removeprefix("'")
                for at, cell in enumerate(row)
                if at in further or (cell.strip() and at not in ours.values())
            }
            yield where, annotated(_pick(said, f"{path}, {where}", separator == ";"), columns)
    except csv.Error as error:
        raise InputError(f"{path}, line {header - 1 + rows.line_num}: {error}.") from None


def _heading(cell: str) -> str:
    return "".join(filter(str.isalnum, cell.lower()))


def _our_column(cell: str) -> str | None:
    if (heading := _heading(cell)) in HEADINGS:
        return "shot"
    if match := _TIME_HEADING.fullmatch(heading):
        return match[1]
    ours = (*COLUMNS, "rank", *map(_heading, Timecodes._fields))
    return heading if heading in ours else None


def _further_names(headings: list[str]) -> dict[int, str]:
    """Of the user's own columns that have one, by position. No two are the same."""
    names = [cell.strip().removeprefix("'") for cell in headings]
    uses = Counter(names)
    return {
        at: name if uses[name] == 1 else f"{name} {at + 1}"
        for at, name in enumerate(names)
        if name and not _our_column(name)
    }


def _as_written(cell: str) -> list[str]:
    """An export puts an apostrophe before what looks like a formula, and a spreadsheet may not."""
    return [cell.removeprefix("'"), cell, cell.strip().removeprefix("'")]


def _first_known(meant: list[str], known: Container[str]) -> str:
    return next((shot for shot in meant if shot in known), meant[0])


def _pick(said: Mapping[str, Any], where: str, decimal_comma: bool = False) -> Hit:
    key, path, title = (str(said.get(name) or "").strip() for name in ("key", "path", "title"))
    if key and not re.fullmatch(KEY, key.lower()):
        raise InputError(
            f"{where}: {key!r} is not a video's key, which has 16 digits and letters; "
            "if this column is your own, give it another name."
        )
    start, end = (_seconds(said, name, where, decimal_comma) for name in ("start", "end"))
    return Hit(
        said["shot"], "", start, end, 0.0, path or None, title or None, key=key.lower() or None
    )


def _seconds(said: Mapping[str, Any], name: str, where: str, decimal_comma: bool) -> float | None:
    text = "" if said.get(name) is None else str(said[name]).strip()
    if not text:
        return None
    if not (match := _TIME.fullmatch(text)) or ":-" in text:
        raise InputError(f"{where}: {name} should be a time such as 83.5 or 1:23.5, not {text!r}.")
    if not decimal_comma and re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise InputError(f"{where}: the comma in {text!r} may mark thousands; write it with none.")
    hours, minutes, seconds = (float(each.replace(",", ".")) for each in match.groups("0"))
    return round(hours * 3600 + minutes * 60 + seconds, 6)


def _part(said: Mapping[str, Any], where: str) -> Part | None:
    if (part := said.get("part")) is None:
        return None
    times = part if isinstance(part, dict) else {}
    start, end = (_seconds(times, name, where, False) for name in ("start", "end"))
    if start is None or end is None:
        raise InputError(f'{where}: "part" should be null, or have a "start" and an "end".')
    return Part(start, end)
