"""Subtitle files: SubRip, WebVTT and SubStation are read, and the first two written.

pysubs2 is not used: it takes WebVTT's notes and cues' names for speech, and names no line.
"""

import html
import itertools
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from shotseek.extractors.text.cues import Cue, Track
from shotseek.extractors.text.languages import language_code
from shotseek.extractors.text.markup import clock_seconds, one_line, substation_lines, tagged_lines
from shotseek.extractors.text.screens import Screen, cues_of
from shotseek.pipeline.common.errors import InputError

SUFFIXES = (".srt", ".vtt", ".ass", ".ssa")
MOST_MEGABYTES = 50

# Hours and fractions may be left out. Hands and translation programs add spaces and swap marks.
_TIME = re.compile(
    r"(-)?(?:(\d{1,4})[:.] ?)?(\d{1,4}): ?([0-5]?\d)(?:(?:[.,] ?|:(?=\d{3}))(\d{1,9}))?"
)
_TIMING = re.compile(
    r"(?:\d+\s+)?(?P<start>-?\d(?:[\w:.,]|(?<=[:.,]) (?=\d))*)\s*"
    r"(?P<arrow>[-\u2013\u2014]{1,3} ?>|\u2192)\s*(?P<end>(?:[:.,] (?=\d)|\S)*)"
)
_NOT_A_CUE = re.compile(r"(?:NOTE|WEBVTT)(?:\s|$)|(?:STYLE|REGION)$")
_SUBSTATION_HEADING = re.compile(r"\[(?:script info|v4\+? styles|events)\]", re.I)
_USUAL_FIELDS = "layer,start,end,style,name,marginl,marginr,marginv,effect,text"
# SubRip has no escapes that all players know, so only what would be misread is escaped.
_SUBRIP_MARKUP = re.compile(r"&(?=#?\w+;)|<(?=[/\w])|(?<=--)>|\{(?=\\|[A-Za-z]:)")


def read_subtitles(path: Path) -> Track:
    """The format is told from the content, since files are often misnamed."""
    lines = _lines(path)
    first = next((line.strip() for line in lines if line.strip()), None)
    if first is None:
        raise InputError(f"{path} is empty.")
    if any(_SUBSTATION_HEADING.fullmatch(line.strip()) for line in lines) and not any(
        map(_timing, lines)
    ):
        screens = list(_substation_screens(path, lines))
    else:
        is_vtt = first.startswith("WEBVTT") or path.suffix.lower() == ".vtt"
        screens = list(_timed_screens(path, lines, is_vtt))
    if not screens:
        raise InputError(f"{path} has no cues: no line gives times as SRT, VTT or ASS does.")
    if not (cues := cues_of(screens)):
        raise InputError(f"{path} has no words: all of its cues are empty.")
    return Track(cues, _stated_language(lines))


def subtitle_text(cues: Sequence[Cue], format: Literal["srt", "vtt", "text"]) -> str:
    """A file's text, with a line for each cue. The times of single words are left out."""
    said = [(cue, text) for cue in cues if (text := one_line(cue.text))]
    if format == "text":
        return "".join(f"{text}\n" for _, text in said)
    blocks = ["WEBVTT\n"] if format == "vtt" else []
    for number, (cue, text) in enumerate(said, start=1):
        times = f"{_stamp(cue.start)} --> {_stamp(cue.end)}"
        heading = times if format == "vtt" else f"{number}\n{times.replace('.', ',')}"
        blocks.append(f"{heading}\n{_escaped(text, format)}\n")
    return "\n".join(blocks)


def _lines(path: Path) -> list[str]:
    try:
        if path.exists() and not path.is_file():  # a pipe would never end
            raise InputError(f"Cannot read {path}: it is not a file.")
        if (size := path.stat().st_size) > MOST_MEGABYTES * 10**6:
            raise InputError(
                f"{path} has {size:,} bytes; the limit for subtitles is {MOST_MEGABYTES} MB."
            )
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    encoding = json.detect_encoding(data)  # which of UTF-8, UTF-16 and UTF-32
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = len(_split(error.object[: error.start].decode(encoding, errors="replace")))
        raise InputError(
            f"{path}, line {line}: this is not UTF-8 text; save it as UTF-8."
        ) from None
    return _split(text.replace("\ufeff", ""))  # files that were joined have several marks


def _split(text: str) -> list[str]:
    return re.split(r"\r{0,2}\n|\r", text)


def _stated_language(lines: list[str]) -> str | None:
    header = itertools.takewhile(lambda line: not _timing(line), lines)
    stated = (line.partition(":")[2] for line in header if line.startswith("Language:"))
    return next(map(language_code, stated), None)


def _timing(line: str) -> re.Match[str] | None:
    """If the line is meant as a cue's times, be they right or wrong. "10:30 -> lunch" is not."""
    if not (timing := _TIMING.match(line.strip())):
        return None
    marks = re.findall("[:.,]", timing["start"])
    is_usual = timing["arrow"] == "-->" and timing["end"][:1].isdigit()
    is_meant = (is_usual or len(marks) > 1) if ":" in marks else (is_usual and len(marks) > 2)
    return timing if is_meant else None


def _timed_screens(path: Path, lines: list[str], is_vtt: bool) -> Iterator[Screen]:
    """SubRip and WebVTT. Blank lines are often missing or astray, so cues are found by times."""
    timings = [(at, timing) for at, line in enumerate(lines) if (timing := _timing(line))]
    ends = [at for at, _ in timings[1:]] + [len(lines)]
    for (at, timing), until in zip(timings, ends, strict=False):
        start, end = (_seconds(timing[name], path, at + 1) for name in ("start", "end"))
        body = lines[at + 1 : until]
        if until < len(lines):
            body = _without_next_name(body, is_vtt)
        first, *others = "\n".join(body).split("\n\n")
        others = [each for each in others if not (is_vtt and _is_no_cue(each))]
        yield Screen(start, end, tagged_lines("\n".join([first, *others])))


def _is_no_cue(block: str) -> bool:
    return bool(_NOT_A_CUE.match(block.lstrip().partition("\n")[0].rstrip()))


def _without_next_name(body: list[str], is_vtt: bool) -> list[str]:
    """Before a cue's times stands its number, or in WebVTT any name, or nothing."""
    filled = [at for at, line in enumerate(body) if line.strip()]
    if not filled:
        return body
    last = filled[-1]
    is_apart, is_adjacent = last > 0 and not body[last - 1], last == len(body) - 1
    if body[last].strip().isdecimal():
        return body[:last] if is_apart or is_adjacent else body
    is_name = is_vtt and is_adjacent and (is_apart or (last > 1 and not body[last - 1].strip()))
    return body[:last] if is_name else body


def _substation_screens(path: Path, lines: list[str]) -> Iterator[Screen]:
    fields = _USUAL_FIELDS.split(",")
    for number, line in enumerate(lines, start=1):
        kind, _, rest = line.partition(":")
        kind = kind.strip().lower()
        if kind == "format":
            named = [name.strip() for name in rest.lower().split(",")]
            if {"start", "end", "text"} <= set(named):  # the styles have such a line too
                fields = named
        elif kind == "dialogue":
            values = rest.split(",", len(fields) - 1)
            if len(values) < len(fields):
                raise InputError(
                    f"{path}, line {number}: this Dialogue has {len(values)} of its "
                    f"{len(fields)} fields."
                )
            event = dict(zip(fields, values, strict=True))
            start, end = (_seconds(event[name], path, number) for name in ("start", "end"))
            yield Screen(start, end, substation_lines(event["text"]))


def _seconds(text: str, path: Path, line: int) -> float:
    if not (time := _TIME.fullmatch(text.strip())):
        raise InputError(
            f"{path}, line {line}: {text.strip()[:40]!r} is not a time such as 00:01:02.500."
        )
    minus, hours, minutes, seconds, fraction = time.groups("0")
    return (-1 if minus == "-" else 1) * clock_seconds([hours, minutes, f"{seconds}.{fraction}"])


def _stamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(max(seconds, 0) * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def _escaped(text: str, format: str) -> str:
    def numbered(character: re.Match[str]) -> str:
        named = html.escape(character[0])
        return named if named != character[0] else f"&#{ord(named)};"

    if format == "vtt":
        text = re.sub(r"[&<>]|\{(?=\\|[A-Za-z]:)", numbered, text)
    else:
        text = _SUBRIP_MARKUP.sub(numbered, text)
    text = re.sub(r"\\(?=[Nh])", numbered, text)
    return re.sub(r"[>\u2192]", numbered, text) if _timing(text) else text
