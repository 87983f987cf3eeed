"""Make one run of several."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.evaluation.results import FusionMethod
from shotseek.pipeline.formats.runs import RunScores, ranked, scaled
from shotseek.pipeline.formats.trec import topic_key

RANK_OFFSET = 60  # as Cormack, Clarke and Buettcher (2009) have it


def fuse_runs(
    runs: Sequence[RunScores], weights: Sequence[float], method: FusionMethod, k: int
) -> RunScores:
    """A run that lacks a shot, or a whole topic, gives it 0."""
    if len(weights) != len(runs):
        raise InputError(f"Give a weight for each of the {len(runs)} runs, not {len(weights)}.")
    if not (all(weight >= 0 for weight in weights) and 0 < sum(weights) < math.inf):
        raise InputError("Weights should be 0 or more, and not all 0.")
    spellings: dict[str, str] = {}
    totals: dict[str, dict[str, float]] = {}
    answering: Counter[str] = Counter()
    for run, weight in zip(runs, weights, strict=True):
        for given, scores in run.items():
            topic = spellings.setdefault(topic_key(given), given)
            total = totals.setdefault(topic, {})
            answering[topic] += 1
            for shot, score in (scaled(scores) if method == "score" else _by_rank(scores)).items():
                total[shot] = total.get(shot, 0) + score * weight / sum(weights)
    if partly := [topic for topic, count in answering.items() if count < len(runs)]:
        log.warning("Not every run has every topic: %d differ, such as %r.", len(partly), partly[0])
    return {
        topic: {shot: total[shot] for shot in ranked(total)[:k]} for topic, total in totals.items()
    }


def _by_rank(scores: Mapping[str, float]) -> dict[str, float]:
    """Reciprocal ranks, scaled so that the first is 1."""
    places = enumerate(ranked(scores), start=1)
    return {shot: (RANK_OFFSET + 1) / (RANK_OFFSET + rank) for rank, shot in places}
