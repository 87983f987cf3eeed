"""Runs, in TREC's columns or NIST's XML."""

from collections.abc import Mapping
from pathlib import Path

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.formats.rows import read_rows
from shotseek.pipeline.formats.text_files import read_text
from shotseek.pipeline.formats.trec import run_field, run_topic
from shotseek.pipeline.formats.xml_runs import read_xml_scores

RunScores = dict[str, dict[str, float]]  # by topic, and by shot as a run spells it

RUN_COLUMNS = 6
_FORM = "`topic 0 shot rank score tag`"


def is_xml(text: str) -> bool:
    return text.lstrip().startswith("<")


def read_run(path: Path) -> RunScores:
    return run_in(path, read_text(path))


def run_in(path: Path, text: str) -> RunScores:
    return read_xml_scores(path, text) if is_xml(text) else _read_trec_scores(path, text)


def ranked(scores: Mapping[str, float]) -> list[str]:
    """Best first. Ties go to the greater id, as in NIST's and TREC's evaluators."""
    return sorted(scores, key=lambda shot: (scores[shot], shot), reverse=True)


def scaled(scores: Mapping[str, float]) -> dict[str, float]:
    """From 0 to 1. Shots that all tie were still chosen over the rest, so they get 1."""
    low, high = min(scores.values(), default=0), max(scores.values(), default=0)
    return {shot: (s - low) / (high - low) if high > low else 1.0 for shot, s in scores.items()}


def trec_text(run: RunScores, tag: str) -> str:
    """Scores keep every digit, since an outside model's may be of any size."""
    return "".join(
        f"{run_field(run_topic(topic))} 0 {shot} {rank} {scores[shot]!r} {run_field(tag)}\n"
        for topic, scores in run.items()
        for rank, shot in enumerate(ranked(scores), start=1)
    )


def _read_trec_scores(path: Path, text: str) -> RunScores:
    scores: RunScores = {}
    for row in read_rows(path, text, (RUN_COLUMNS,)):
        if (width := len(row.cells)) != RUN_COLUMNS:
            swapped = not scores and width in (4, 5)
            hint = "; if these are qrels, QRELS comes first, then RUN" if swapped else ""
            raise row.error(f"expected {_FORM}, not {width} columns{hint}")
        scores.setdefault(row.topic, {})[run_field(row.cells[2])] = row.number(4, "score")
    if not scores:
        raise InputError(f"{path} holds no line of the form {_FORM}.")
    return scores
