"""Relevance judgments: NIST's sampled ones, or TREC's plain ones."""

from pathlib import Path
from typing import NamedTuple

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.formats.rows import Row, read_rows
from shotseek.pipeline.formats.runs import RUN_COLUMNS, is_xml
from shotseek.pipeline.formats.text_files import read_text
from shotseek.pipeline.formats.trec import run_field

PLAIN_COLUMNS, SAMPLED_COLUMNS = 4, 5
_FORMS = "`topic 0 shot stratum judgment` or `topic 0 shot judgment`"
_ORDER = "QRELS comes first, then RUN"


class Judgment(NamedTuple):
    stratum: int
    judged: bool  # False: pooled, but not sampled
    relevant: bool


Pool = dict[str, Judgment]  # by shot


def read_qrels(path: Path) -> dict[str, Pool]:
    """Pools by topic."""
    return qrels_in(path, read_text(path))


def qrels_in(path: Path, text: str) -> dict[str, Pool]:
    if is_xml(text):
        raise InputError(f"{path} is XML, like a run and unlike qrels; {_ORDER}.")
    pools: dict[str, Pool] = {}
    first = None
    for row in read_rows(path, text, (PLAIN_COLUMNS, SAMPLED_COLUMNS)):
        first = first or row
        _check_width(row, first)
        topic, shot, judgment = row.topic, run_field(row.cells[2]), _judgment(row)
        if pools.setdefault(topic, {}).setdefault(shot, judgment) != judgment:
            raise row.error(f"an earlier line judges {shot} differently for topic {topic}")
    if not pools:
        raise InputError(f"{path} holds no line of the form {_FORMS}.")
    return pools


def _check_width(row: Row, first: Row) -> None:
    width, expected = len(row.cells), len(first.cells)
    if width != expected:
        raise row.error(f"expected {expected} columns, as on line {first.line}, not {width}")
    if width not in (PLAIN_COLUMNS, SAMPLED_COLUMNS):
        hint = f"; if this is a run, {_ORDER}" if width == RUN_COLUMNS else ""
        raise row.error(f"expected {_FORMS}, not {width} columns{hint}")


def _judgment(row: Row) -> Judgment:
    grade = row.whole_number(-1, "judgment")
    if len(row.cells) == PLAIN_COLUMNS:
        return Judgment(stratum=1, judged=True, relevant=grade > 0)
    return Judgment(row.whole_number(3, "stratum"), judged=grade >= 0, relevant=grade > 0)
