"""V3C's layout: `videos/00001/00001.mp4`, `msb/00001.tsv` and `info/00001.json`."""

import csv
import html
import json
import math
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from shotseek.extractors import limits
from shotseek.extractors.frames import Span
from shotseek.operating_system import is_address
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.formats.text_files import numbered_lines

COLUMNS = ("startframe", "starttime", "endframe", "endtime")
USUAL_FRAME_SECONDS = 1 / 25


class Row(NamedTuple):
    startframe: float
    starttime: float
    endframe: float
    endtime: float


def is_root(folder: Path) -> bool:
    with suppress(PermissionError):  # a key may open only a bucket's folder `videos`
        return (folder / "videos").is_dir() and (folder / "msb").is_dir()
    return False


def root_of(video: Path) -> Path | None:
    """The V3C folder that a video file belongs to, if any."""
    for folder in video.parents[:2]:
        is_bucket = is_address(folder) and len(folder.parts) == 2
        if folder.name == "videos" and not is_bucket and is_root(folder.parent):
            return folder.parent
    return None


def info_of(root: Path, video_id: str) -> Path:
    return root / "info" / f"{video_id}.json"


def _texts(info: Path, *names: str) -> list[str]:
    """They are a nicety, so a missing or broken info file costs nothing else."""
    try:
        content = json.loads(info.read_text("utf-8-sig", errors="replace"), strict=False)
        values = [content.get(name) for name in names]
    except (OSError, ValueError, AttributeError, RecursionError):
        return []
    flat = [each for value in values for each in (value if isinstance(value, list) else [value])]
    return [each.encode(errors="replace").decode() for each in flat if isinstance(each, str)]


def read_title(root: Path, video_id: str) -> str | None:
    return next(iter(_texts(info_of(root, video_id), "title")), None)


def read_description(info: Path) -> list[str]:
    """Its description, which is Vimeo's HTML, and then its tags."""
    described = [
        html.unescape(re.sub(r"</?\w[^<>]*>", " ", t)) for t in _texts(info, "description")
    ]
    return [*described, ", ".join(_texts(info, "tags"))]


def read_shots(root: Path, video_id: str) -> list[Span]:
    """One span for each row of the video's master shot boundary file, in the file's order."""
    return _spans(_read_rows(root / "msb" / f"{video_id}.tsv"))


def _spans(rows: list[Row]) -> list[Span]:
    """The times decide, since re-encoded copies count frames differently.

    A row's end time is that of its last frame, so its span runs a frame longer; but only as far as
    the next row's start where the two meet.
    """
    origin = rows[0].starttime if rows[0].startframe == 0 else 0.0
    marks = [(row.startframe, row.starttime) for row in rows if row.startframe]
    frame, time = max(marks or [(row.endframe, row.endtime) for row in rows])
    frame_seconds = (time - origin) / frame if frame and time > origin else USUAL_FRAME_SECONDS
    spans = []
    for row, following in zip(rows, [*rows[1:], None], strict=True):
        start, last = (max(time - origin, 0.0) for time in (row.starttime, row.endtime))
        end = last + frame_seconds
        next_start = following.starttime - origin if following else math.inf
        if next_start > start and -0.5 < (next_start - last) / frame_seconds < 1.5:
            end = next_start
        spans.append(Span(round(start, 6), round(end, 6)))
    return spans


def _read_rows(path: Path) -> list[Row]:
    lines = numbered_lines(path, keep_indent=True)  # a leading tab is an empty cell
    for _, line in lines:
        separator = next((each for each in "\t;,|" if each in line), " ")
        header = ["".join(filter(str.isalpha, cell.lower())) for cell in _cells(line, separator)]
        if set(COLUMNS) <= set(header):
            break
    else:
        raise InputError(f"{path} has no header line naming {', '.join(COLUMNS)}.")
    rows = []
    for number, line in lines:
        values = _cells(line, separator)
        if separator == "," and any(values[len(header) :]):
            raise InputError(
                f"{path}, line {number}: there are more cells than the header has; "
                "between commas, write decimals with a point."
            )
        cells = dict(zip(header, values, strict=False))
        row = Row(
            *(_number(cells.get(name, ""), name, f"{path}, line {number}") for name in COLUMNS)
        )
        if row.endtime < row.starttime:
            raise InputError(f"{path}, line {number}: the shot ends before it starts.")
        rows.append(row)
        try:
            limits.check_seconds(row.endtime)
            limits.check_shots(len(rows))
        except limits.LimitError as error:
            raise InputError(f"{path}, line {number}: the video {error}.") from error
    if not rows:
        raise InputError(f"{path} lists no shots.")
    return rows


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _number(cell: str, name: str, where: str) -> float:
    try:
        value = float(cell.replace(",", ".") if name.endswith("time") else cell)
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf or (name.endswith("frame") and not value.is_integer()):
        grouped = re.search(r"\d[,.'\s]\d{3}\b", cell) and not cell.startswith("-")
        advice = " Write it with no thousands separator." if grouped else ""
        kind = "a number" if math.isnan(value) or name.endswith("time") else "a whole number"
        raise InputError(f"{where}: {name} should be {kind}, 0 or more, not {cell!r}.{advice}")
    return value
