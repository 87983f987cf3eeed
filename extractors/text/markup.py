"""A subtitle's lines without their markup. What only looks like markup stays text."""

import html
import re
from collections.abc import Iterable
from html.entities import html5
from typing import NamedTuple

_TAG = re.compile(
    r"""</?(?:
        (?:[bcisu]|em|strong|ruby|rb|rt)(?:\.[^\s<>]*)?\ *  # WebVTT adds classes after dots
      | (?:v|lang)(?:\.[^\s<>]*)?(?:\ [^<>\n]*)?            # a speaker's name, a language
      | (?:font|span)(?:\s[^<>]*)?
    )>
    | \{(?:\\|[a-z]:)[^{}\n]*\}  # SubStation's and MicroDVD's, which converters leave in
    """,
    re.I | re.X,
)
# A reading that is set above its word would split the sentence.
_READING = re.compile(r"<(r[tp])(?:\.[^\s<>]*)?>[^<]*(?:</\1>)?", re.I)
_LINE_END = re.compile(r"\r\n?|\n|\\N|(?i:<br */?>)")
_TIME = re.compile(r"<((?:\d{1,4}:)?\d\d:\d\d\.\d{3})>")
_ENTITY = re.compile(r"&(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|\w{1,32});")
_OVERRIDE = re.compile(r"(?<!\\)\{([^{}]*)\}")
_DRAWING_SCALE = re.compile(r"\\p(\d+)")
# Control characters, marks of direction, and hints on where to break a line.
_UNSEEN = re.compile(
    "[\0-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"
)


class Line(NamedTuple):
    text: str  # empty if the line is blank
    times: tuple[tuple[int, float], ...] = ()  # offsets in the text, and when each is reached


def plain_lines(text: str) -> list[Line]:
    """Of text with no markup."""
    return [Line(one_line(line)) for line in text.splitlines()]


def tagged_lines(text: str) -> list[Line]:
    """Of SubRip's or WebVTT's text."""
    text = _TAG.sub("", _READING.sub("", text)).replace("\\h", " ")
    return [_timed_line(line) for line in _LINE_END.split(text)]


def substation_lines(text: str) -> list[Line]:
    """Of an ASS or SSA event's text, in which braces hold styles and comments."""
    first, *rest = _OVERRIDE.split(text)
    shown, is_drawing = [first], False
    for override, piece in zip(rest[::2], rest[1::2], strict=True):
        if scales := _DRAWING_SCALE.findall(override):
            is_drawing = bool(scales[-1].strip("0"))
        if not is_drawing:
            shown.append(piece)
    text = re.sub(r"\\([{}])", r"\1", "".join(shown)).replace("\\h", " ")
    return plain_lines(re.sub(r"\\[Nn]", "\n", text))


def one_line(text: str) -> str:
    return " ".join(_UNSEEN.sub("", text).split())


def clock_seconds(fields: Iterable[str]) -> float:
    """Of seconds, which may follow minutes, which may follow hours."""
    seconds = 0.0
    for field in fields:
        seconds = seconds * 60 + float(field)
    return round(seconds, 3)


def _timed_line(line: str) -> Line:
    text, times, is_spaced = "", [], False
    pieces = _TIME.split(line)
    for time, piece in zip([None, *pieces[1::2]], pieces[::2], strict=True):
        piece = _UNSEEN.sub("", _ENTITY.sub(_character, piece))
        if words := one_line(piece):
            text += " " if text and (is_spaced or piece[0].isspace()) else ""
        if time:
            times.append((len(text), clock_seconds(time.split(":"))))
        text += words
        is_spaced = piece[-1].isspace() if piece else is_spaced
    return Line(text, tuple(times))


def _character(entity: re.Match[str]) -> str:
    is_known = entity[1].startswith("#") or f"{entity[1]};" in html5
    return html.unescape(entity[0]) if is_known else entity[0]
