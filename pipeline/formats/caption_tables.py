"""Captions under a header that names their columns, as in MSR-VTT's 1k-A CSV."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.formats.caption_fields import (
    CLIP_FIELDS,
    SENTENCE_FIELDS,
    Caption,
    clip_id,
    field_name,
    first_of,
)
from shotseek.pipeline.formats.text_files import MOST_TITLE_LINES, unquoted

SEPARATORS = "\t;,|"
# MSVD's official table cuts several clips from a video, and describes them in many languages.
MSVD_COLUMNS = {"videoid", "start", "end", "language"}
ENGLISH = ("english", "en", "eng")

_WHOLE_NUMBER = re.compile(r"(\d+)([.,]00?)?")  # pandas saves 5 as 5.0, but 5.000 may be 5000


class Header(NamedTuple):
    at: int  # among the lines that hold something
    separator: str
    names: list[str]
    clip_column: int
    sentence_column: int


def find_header(path: Path, lines: list[tuple[int, str]]) -> Header | None:
    top = lines[: MOST_TITLE_LINES + 1]
    for at, (_, line) in enumerate(top):
        for separator in SEPARATORS:
            names = _names(line.split(separator))
            clip, sentence = first_of(CLIP_FIELDS, names), first_of(SENTENCE_FIELDS, names)
            if clip and sentence:
                if sum(name in CLIP_FIELDS + SENTENCE_FIELDS for name in names) > 2:
                    log.info("%s: reading the columns %s and %s.", path, clip, sentence)
                return Header(at, separator, names, names.index(clip), names.index(sentence))
    for number, line in top:
        if _is_unusable_header(line):
            raise InputError(
                f"{path}, line {number}: the header should name a clip column (such as video_id) "
                "and a sentence column (such as sentence), with a comma, semicolon or tab "
                f"between columns, not {line!r}."
            )
    return None


def _names(cells: list[str]) -> list[str]:
    names = [field_name(cell) for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _is_unusable_header(line: str) -> bool:
    """It names only one of the two columns, or has several with only spaces between them."""
    if line.startswith("#"):
        return False
    for separator in SEPARATORS:
        cells = [cell for cell in line.split(separator) if field_name(cell)]
        if len(cells) > 1 and not any(map(str.isdigit, cells[0])):
            labels = all(len(cell.split()) <= 2 for cell in cells)
            return labels and bool(first_of(CLIP_FIELDS + SENTENCE_FIELDS, _names(cells)))
    words = _names(line.split())
    return len(words) > 2 and "videoid" in words and bool(first_of(SENTENCE_FIELDS, words))


def table_captions(path: Path, lines: list[tuple[int, str]], header: Header) -> list[Caption]:
    width = len(header.names)
    captions, foreign = [], 0
    for number, line, cells in _rows(path, lines[header.at + 1 :], header):
        named = cells[header.clip_column : header.clip_column + 1]
        if not any(cells) or (_names(named)[:1] == [header.names[header.clip_column]]):
            continue  # files joined end to end repeat the header
        if any(cells[width:]) and header.sentence_column == width - 1:
            # Scripts often write the last column without quotes, commas and all.
            *before, rest = line.split(header.separator, width - 1)
            if [unquoted(cell.strip()) for cell in before] == cells[: width - 1]:
                cells = [*cells[: width - 1], unquoted(rest.strip())]
        if any(cells[width:]) or len(cells) <= max(header.clip_column, header.sentence_column):
            raise InputError(
                f"{path}, line {number}: the header has {width} columns, but this row has "
                f"{len(cells)}. A sentence with {header.separator!r} in it needs quotes."
            )
        fields = dict(zip(header.names, cells, strict=False))
        if not _is_english(fields.get("language", "")):
            foreign += 1
            continue
        if not (clip := clip_id(cells[header.clip_column])):
            raise InputError(
                f"{path}, line {number}: expected a clip id, not {cells[header.clip_column]!r}."
            )
        if MSVD_COLUMNS.issubset(header.names):
            clip = _msvd_clip(clip, fields, f"{path}, line {number}")
        captions.append(Caption(clip, cells[header.sentence_column]))
    if foreign and not captions:
        raise InputError(f"{path} holds no captions whose language is English.")
    if foreign:
        log.info("%s: left out %d captions whose language is not English.", path, foreign)
    return captions


def _is_english(language: str) -> bool:
    """Also as a tag, such as en-GB, and where none is given."""
    return re.split(r"\W|_", language.lower())[0] in ("", *ENGLISH)


def _msvd_clip(video: str, fields: dict[str, str], where: str) -> str:
    start, end = (_WHOLE_NUMBER.fullmatch(fields.get(name, "")) for name in ("start", "end"))
    if not (start and end):
        raise InputError(f"{where}: Start and End should be whole seconds, which name the clip.")
    return f"{video}_{start[1]}_{end[1]}"


def _rows(
    path: Path, lines: list[tuple[int, str]], header: Header
) -> Iterator[tuple[int, str, list[str]]]:
    """Each row's first line, with its number, and the row's cells."""
    reader = csv.reader(
        (line.rstrip(" ") + "\n" for _, line in lines),
        delimiter=header.separator,
        skipinitialspace=True,
        strict=True,
    )
    while (start := reader.line_num) < len(lines):
        number, line = lines[start]
        try:
            cells = next(reader)
        except csv.Error:
            cells = None
        # A quoted sentence may hold a line break, but a stray quote must not swallow whole rows.
        if cells is None or any(
            later.count(header.separator) >= len(header.names) - 1
            for _, later in lines[start + 1 : reader.line_num]
        ):
            raise InputError(
                f"{path}, line {number}: a quote opens a cell and does not close at its end."
            )
        if len(cells) == header.sentence_column and header.separator == "\t":
            cells.append("")  # the tab before an empty last cell went with the line's end
        yield number, line, [cell.replace("\n", " ").strip() for cell in cells]
