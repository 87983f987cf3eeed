"""Shots as CSV, JSON or a TREC run."""

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import pairwise

from pipeline.errors import InputError
from pipeline.search.results import Hit
from pipeline.search.trec import run_field, run_lines

COLUMNS = ("shot", "video", "start", "end", "score", "path", "title")
FORMULA_STARTS = ("=", "+", "-", "@", "'")


def _cell(value: object) -> object:
    """After an apostrophe, a spreadsheet takes anything for text."""
    is_risky = isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS)
    return f"'{value}" if is_risky else value


def csv_bytes(hits: Sequence[Hit]) -> bytes:
    # All text is quoted, so a spreadsheet that splits at semicolons finds no formula within it.
    writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(("rank", *COLUMNS))
    for rank, hit in enumerate(hits, start=1):
        rounded = replace(hit, score=round(hit.score, 6))
        writer.writerow((rank, *(_cell(getattr(rounded, column)) for column in COLUMNS)))
    return text.getvalue().encode("utf-8-sig", "backslashreplace")  # the mark tells Excel


def json_bytes(hits: Sequence[Hit]) -> bytes:
    return json.dumps({"hits": [asdict(hit) for hit in hits]}, indent=2).encode() + b"\n"


def trec_bytes(hits: Sequence[Hit], topic: str, tag: str) -> bytes:
    """Evaluators go by score alone, so where scores do not give the order, ranks stand in."""
    if not (topic and tag):
        raise InputError("A run's topic and tag cannot be empty.")
    if any(round(a.score, 9) <= round(b.score, 9) for a, b in pairwise(hits)):
        hits = [replace(hit, score=1 - rank / len(hits)) for rank, hit in enumerate(hits)]
    return "".join(run_lines(run_field(topic), hits, tag)).encode(errors="backslashreplace")
