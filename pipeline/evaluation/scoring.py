"""Score one run, and warn of what would make its score misleading."""

import re
from statistics import fmean

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.evaluation.matching import matching_shots, matching_topics
from shotseek.pipeline.evaluation.measures import topic_measures
from shotseek.pipeline.evaluation.results import Evaluation
from shotseek.pipeline.formats.qrels import Pool
from shotseek.pipeline.formats.runs import RunScores, ranked
from shotseek.pipeline.formats.trec import RUN_LENGTH

MOST_LISTED = 10


def score_run(scores: RunScores, run: str, pools: dict[str, Pool], qrels: str) -> Evaluation:
    """`run` and `qrels` are what messages call them."""
    found = {topic: ranked(by_shot)[:RUN_LENGTH] for topic, by_shot in scores.items()}
    names = matching_topics(found, pools)
    if not names:
        raise InputError(
            f"{run} and {qrels} have no topic in common: "
            f"the run has {_listed(list(found))}, and the qrels have {_listed(list(pools))}."
        )
    rankings = _respelled({name: found[topic] for topic, name in names.items()}, pools, run)
    topics = {
        topic: topic_measures(rankings[topic], pools[topic])
        for topic in sorted(rankings, key=_natural)
    }
    missing = sorted(pools.keys() - topics.keys(), key=_natural)
    unjudged = sorted(found.keys() - names.keys(), key=_natural)
    if missing:
        log.warning("%s lacks these topics, which the mean leaves out: %s.", run, _listed(missing))
    if unjudged:
        log.warning("%s has topics that the qrels lack: %s.", run, _listed(unjudged))
    measures = next(iter(topics.values()))
    mean = {name: fmean(values[name] for values in topics.values()) for name in measures}
    return Evaluation(mean, topics, run, missing, unjudged)


def _respelled(
    rankings: dict[str, list[str]], pools: dict[str, Pool], run: str
) -> dict[str, list[str]]:
    """With each shot's id as the qrels spell it."""
    names = matching_shots(
        {shot for ranking in rankings.values() for shot in ranking},
        {shot for pool in pools.values() for shot in pool},
    )
    if not names:
        log.warning("No shot of %s is in the qrels; do both name shots in the same way?", run)
    elif changed := min((shot for shot, name in names.items() if shot != name), default=None):
        log.warning(
            "%s differs from the qrels in letter case or in how accents are stored; "
            "%r is taken for %r, and so on.",
            run,
            changed,
            names[changed],
        )
    return {topic: [names.get(shot, shot) for shot in shots] for topic, shots in rankings.items()}


def _natural(topic: str) -> str:
    """Sorts 9 before 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), topic)


def _listed(topics: list[str]) -> str:
    more = len(topics) - MOST_LISTED
    shown = (topic if topic.isprintable() else repr(topic) for topic in topics[:MOST_LISTED])
    return ", ".join(shown) + (f" and {more:,} more" if more > 0 else "")
