"""The measures of one topic's ranking."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from shotseek.pipeline.formats.qrels import Judgment, Pool
from shotseek.pipeline.formats.trec import RUN_LENGTH


@dataclass
class _Tally:
    """Shots of one stratum."""

    pooled: int = 0
    judged: int = 0
    relevant: int = 0

    def add(self, judgment: Judgment) -> None:
        self.pooled += 1
        self.judged += judgment.judged
        self.relevant += judgment.relevant

    @property
    def weight(self) -> float:
        """How many pooled shots each judged one stands for."""
        return self.pooled / self.judged if self.judged else 0.0

    @property
    def smoothed_relevant(self) -> float:
        """With NIST's constants: where none is judged, a third count as relevant."""
        return self.pooled * (self.relevant + 0.00001) / (self.judged + 0.00003)


def topic_measures(ranking: Sequence[str], pool: Pool) -> dict[str, float]:
    strata: defaultdict[int, _Tally] = defaultdict(_Tally)
    for judgment in pool.values():
        strata[judgment.stratum].add(judgment)
    relevant = sum(stratum.relevant for stratum in strata.values())
    estimated = sum(stratum.relevant * stratum.weight for stratum in strata.values())
    ranks = [k for k, shot in enumerate(ranking, start=1) if shot in pool and pool[shot].relevant]
    average_precision = _share(sum(n / k for n, k in enumerate(ranks, start=1)), relevant)
    return {
        "xinfAP": _share(_inferred_precisions(ranking, pool, strata), min(estimated, RUN_LENGTH)),
        "AP": average_precision,
        "mAP": average_precision,
        "recall": _share(len(ranks), relevant),
        "P@10": sum(k <= 10 for k in ranks) / 10,
        "retrieved": len(ranking),
        "relevant": relevant,
        "relevant_retrieved": len(ranks),
        "estimated_relevant": estimated,
    }


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def _inferred_precisions(ranking: Sequence[str], pool: Pool, strata: dict[int, _Tally]) -> float:
    """The estimated sum of the precisions at all relevant shots, sampled or not."""
    above: defaultdict[int, _Tally] = defaultdict(_Tally)
    total = 0.0
    for rank, shot in enumerate(ranking, start=1):
        if (judgment := pool.get(shot)) is None:
            continue
        if judgment.relevant:
            precision = (1 + sum(stratum.smoothed_relevant for stratum in above.values())) / rank
            total += precision * strata[judgment.stratum].weight
        above[judgment.stratum].add(judgment)
    return total
