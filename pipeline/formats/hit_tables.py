"""Shots as CSV, JSON or a TREC run."""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from itertools import pairwise
from typing import Any, NamedTuple

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.results import Hit
from shotseek.pipeline.formats.trec import run_field, run_lines

COLUMNS = ("shot", "video", "start", "end", "score", "path", "title", "key")
HIT_FIELDS = frozenset(each.name for each in fields(Hit))
MOST_FURTHER_COLUMNS = 200
FORMULA_STARTS = ("=", "+", "-", "@", "'")

_SIGNED_NUMBER = re.compile(r"[+-]\d+([.,]\d+)?")
_KEY_LIKE_A_NUMBER = re.compile(r"\d+(e\d+)?")


@dataclass(frozen=True)
class AnnotatedHit(Hit):
    """A pick with further columns of the user's own. Timelines show its `note` and its `query`."""

    columns: Mapping[str, Any] = field(default_factory=dict, hash=False)


class Timecodes(NamedTuple):
    """Columns that a table has for its reader's sake. They are not read back."""

    source_in: str | None = None
    source_out: str | None = None  # of the frame after the last, as editors give it
    source_rate: float | None = None


def annotated(hit: Hit, columns: Mapping[str, Any]) -> Hit:
    return AnnotatedHit(**_own_fields(hit), columns=columns) if columns else hit


def _own_fields(hit: Hit) -> dict[str, Any]:
    return {name: getattr(hit, name) for name in HIT_FIELDS}


def further_keys(json_hit: Mapping[str, Any]) -> dict[str, Any]:
    """Those that the user added."""
    return {k: v for k, v in json_hit.items() if k not in HIT_FIELDS and k != "rank"}


def further_columns(hit: Hit) -> Mapping[str, Any]:
    return hit.columns if isinstance(hit, AnnotatedHit) else {}


def further_text(hit: Hit, column: str) -> str:
    """The column's heading may be in any letter case."""
    values = (value for name, value in further_columns(hit).items() if name.lower() == column)
    return str(next(values, None) or "").strip()


def _cell(value: object) -> object:
    """After an apostrophe, a spreadsheet takes anything for text."""
    is_risky = isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS)
    return f"'{value}" if is_risky else value


def _further_cell(value: object) -> object:
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False)
    return value if isinstance(value, str) and _SIGNED_NUMBER.fullmatch(value) else _cell(value)


def csv_bytes(hits: Sequence[Hit], timecodes: Sequence[Timecodes]) -> bytes:
    further = list(dict.fromkeys(name for hit in hits for name in further_columns(hit)))
    if len(further) > MOST_FURTHER_COLUMNS:
        raise InputError(
            f"A table holds {MOST_FURTHER_COLUMNS} further columns at most, not {len(further):,}."
        )
    # All text is quoted, so a spreadsheet that splits at semicolons finds no formula within it.
    writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(("rank", *COLUMNS, *Timecodes._fields, *map(_cell, further)))
    for rank, (hit, times) in enumerate(zip(hits, timecodes, strict=True), start=1):
        cells = {column: _cell(getattr(hit, column)) for column in COLUMNS}
        cells["score"] = round(hit.score, 6)
        if _KEY_LIKE_A_NUMBER.fullmatch(hit.key or ""):  # which a spreadsheet would round
            cells["key"] = f"'{hit.key}"
        theirs = (_further_cell(further_columns(hit).get(name)) for name in further)
        writer.writerow((rank, *cells.values(), *times, *theirs))
    return text.getvalue().encode("utf-8-sig", "backslashreplace")  # the mark tells Excel


def _as_json(hit: Hit) -> dict[str, Any]:
    ours = asdict(Hit(**_own_fields(hit)))
    theirs = further_columns(hit).items()
    return ours | {f"{name} column" if name in ours else name: value for name, value in theirs}


def json_bytes(hits: Sequence[Hit]) -> bytes:
    return json.dumps({"hits": [*map(_as_json, hits)]}, indent=2).encode() + b"\n"


def trec_bytes(hits: Sequence[Hit], topic: str, tag: str) -> bytes:
    """Evaluators go by score alone, so where scores do not give the order, ranks stand in."""
    if not (topic and tag):
        raise InputError("A run's topic and tag cannot be empty.")
    if any(round(a.score, 9) <= round(b.score, 9) for a, b in pairwise(hits)):
        hits = [replace(hit, score=1 - rank / len(hits)) for rank, hit in enumerate(hits)]
    return "".join(run_lines(run_field(topic), hits, tag)).encode(errors="backslashreplace")
