"""Runs, in TREC's columns or NIST's XML."""

from pathlib import Path

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.formats.rows import read_rows
from shotseek.pipeline.formats.text_files import read_text
from shotseek.pipeline.formats.trec import RUN_LENGTH, run_field
from shotseek.pipeline.formats.xml_runs import read_xml_scores

RUN_COLUMNS = 6
_FORM = "`topic 0 shot rank score tag`"


def is_xml(text: str) -> bool:
    return text.lstrip().startswith("<")


def read_run(path: Path) -> dict[str, list[str]]:
    """Each topic's shots, best first, down to the cut."""
    text = read_text(path)
    scores = read_xml_scores(path, text) if is_xml(text) else _read_trec_scores(path, text)
    return {topic: _ranked(by_shot) for topic, by_shot in scores.items()}


def _ranked(scores: dict[str, float]) -> list[str]:
    """Ties go to the greater id, as in NIST's and TREC's evaluators."""
    return sorted(scores, key=lambda shot: (scores[shot], shot), reverse=True)[:RUN_LENGTH]


def _read_trec_scores(path: Path, text: str) -> dict[str, dict[str, float]]:
    scores: dict[str, dict[str, float]] = {}
    for row in read_rows(path, text, (RUN_COLUMNS,)):
        if (width := len(row.cells)) != RUN_COLUMNS:
            swapped = not scores and width in (4, 5)
            hint = "; if these are qrels, QRELS comes first, then RUN" if swapped else ""
            raise row.error(f"expected {_FORM}, not {width} columns{hint}")
        scores.setdefault(row.topic, {})[run_field(row.cells[2])] = row.number(4, "score")
    if not scores:
        raise InputError(f"{path} holds no line of the form {_FORM}.")
    return scores
