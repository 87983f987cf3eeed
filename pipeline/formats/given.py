"""Runs and qrels as Python's callers give them: in a file, as its text, or as mappings."""

import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.paths import PathLike, absolute
from shotseek.pipeline.common.results import Hit, Results
from shotseek.pipeline.formats.qrels import Judgment, Pool, qrels_in, read_qrels
from shotseek.pipeline.formats.runs import RunScores, read_run, run_in
from shotseek.pipeline.formats.trec import run_shot

# One topic's shots: with their scores, or best first.
Listed = Results | Mapping[str, float] | Iterable[Hit | str]
GivenRun = PathLike | Mapping[Any, Listed]
GivenQrels = PathLike | Mapping[Any, Mapping[str, int] | Iterable[Hit | str]]


def name_of(given: object, in_memory: str) -> str:
    """For messages: a file's path, and else `in_memory`."""
    is_file = isinstance(given, str | os.PathLike) and not _is_text(given)
    return str(absolute(given)) if is_file else in_memory  # type: ignore[arg-type]


def _is_text(given: object) -> bool:
    return isinstance(given, str) and "\n" in given


def given_run(run: GivenRun, name: str) -> RunScores:
    """Its shots are spelled as in a run's file."""
    if isinstance(run, str | os.PathLike):
        return run_in(Path(name), str(run)) if _is_text(run) else read_run(absolute(run))
    return {
        topic: {run_shot(shot): score for shot, score in scores_of(shots, where).items()}
        for topic, where, shots in _topics(run, name)
    }


def given_qrels(qrels: GivenQrels, name: str) -> dict[str, Pool]:
    if isinstance(qrels, str | os.PathLike):
        return qrels_in(Path(name), str(qrels)) if _is_text(qrels) else read_qrels(absolute(qrels))
    pools = {}
    for topic, where, shots in _topics(qrels, name):
        grades = scores_of(shots, where)
        is_graded = isinstance(shots, Mapping)
        pools[topic] = {
            run_shot(shot): Judgment(1, judged=True, relevant=grade > 0 or not is_graded)
            for shot, grade in grades.items()
        }
    return pools


def _topics(given: Any, name: str) -> Iterable[tuple[str, str, Any]]:
    if not (isinstance(given, Mapping) and given):
        raise InputError(f"{name} should be a file, or a mapping from each topic to its shots.")
    if len({str(topic) for topic in given}) < len(given):
        raise InputError(f"{name} has a topic twice, as a number and as text.")
    return ((str(topic), f"{name}, topic {topic}", shots) for topic, shots in given.items())


def scores_of(shots: Any, where: str) -> dict[str, float]:
    """A list goes by its order, since its hits may have been sorted by other scores."""
    if isinstance(shots, Results):
        return {hit.shot: hit.score for hit in shots}
    if isinstance(shots, Mapping):
        return {_id(shot, where): _number(score, shot, where) for shot, score in shots.items()}
    if isinstance(shots, str | bytes) or not isinstance(shots, Iterable):
        raise InputError(f"{where}: expected a list of shots, or a mapping from them to scores.")
    ids = dict.fromkeys(_id(shot, where) for shot in shots)
    return {shot: float(len(ids) - rank) for rank, shot in enumerate(ids)}


def with_plain_ids(scores: Mapping[str, float]) -> dict[str, float]:
    """From a run's spelling back to the store's."""
    return {unquote(shot, errors="surrogateescape"): score for shot, score in scores.items()}


def _id(shot: object, where: str) -> str:
    if not isinstance(shot, Hit | str):
        raise InputError(f"{where}: a shot should be an id or a hit, not {shot!r:.60}.")
    return shot.shot if isinstance(shot, Hit) else str(shot)


def _number(score: Any, shot: object, where: str) -> float:
    try:
        if math.isfinite(score):
            return float(score)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{where}: the score of {shot} should be a number, not {score!r:.60}.")
