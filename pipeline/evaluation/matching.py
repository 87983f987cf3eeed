"""Find a run's topics and shots in the qrels, where the two spell them differently."""

import re
import unicodedata
from collections.abc import Callable, Collection

from shotseek.pipeline.formats.trec import topic_key


def matching_topics(run: Collection[str], qrels: Collection[str]) -> dict[str, str]:
    """The qrels' id for each of the run's that has one. Topic 661 is 1661."""
    return _matching(run, qrels, topic_key)


def matching_shots(run: Collection[str], qrels: Collection[str]) -> dict[str, str]:
    return _matching(run, qrels, _shot_key)


def _shot_key(shot: str) -> str:
    """A run writes a name's own %20 as %2520, and a person's qrels may not."""
    return unicodedata.normalize("NFC", re.sub("%(25)+", "%", shot)).casefold()


def _matching(
    run: Collection[str], qrels: Collection[str], key: Callable[[str], str]
) -> dict[str, str]:
    """By `key`, unless either file tells two such spellings apart: then only equal ids match."""
    by_key = {key(name): name for name in qrels}
    if len(by_key) < len(qrels) or len({key(name) for name in run}) < len(run):
        return {name: name for name in run if name in qrels}
    return {name: by_key[key(name)] for name in run if key(name) in by_key}
