"""A model's concepts, each with its best shots."""

from collections.abc import Sequence

from indexes.ranking import best_rows
from pipeline.concepts.words import lemmas, words
from pipeline.errors import InputError
from pipeline.search.query import MOST_CHARACTERS, check_count
from pipeline.search.request import System
from pipeline.search.results import Concept, Concepts
from pipeline.search.searcher import Searcher


def list_concepts(
    searcher: Searcher, names: Sequence[str], k: int, models: Sequence[str], phrases: bool
) -> Concepts:
    check_count("k", k, least=0)
    scorers = {name: searcher.scorer(name) for name in searcher.ensemble(System(models))}
    banks = [scorer.model.bank for scorer in scorers.values()]
    if not any(map(len, banks)):
        raise InputError(f"There are no concepts in {', '.join(scorers)}: name another --model.")
    for name in names:
        if not any(bank.holding([name], phrases) for bank in banks):
            raise InputError(f"No concept of {', '.join(scorers)} holds {name!r}.")
    found = []
    for (model, scorer), bank in zip(scorers.items(), banks, strict=True):
        for number in bank.holding(names, phrases):
            rows, scores = scorer.index.concept_column(number)
            best = best_rows(scores, k).tolist() if k and len(rows) else []
            hits = [searcher.shots.hit(int(rows[at]), round(float(scores[at]), 3)) for at in best]
            count = bank.counts[number] if bank.counts else None
            found.append(Concept(bank.names[number], count, model, len(rows), hits))
    return Concepts(found)


def suggest_concepts(searcher: Searcher, text: str, limit: int, models: Sequence[str]) -> list[str]:
    """Names that start with the text come first, then those with a later word that does."""
    check_count("limit", limit, least=0)
    banks = (searcher.scorer(name).model.bank for name in searcher.ensemble(System(models)))
    names = dict.fromkeys(name for bank in banks for name in bank.names)
    text = text[:MOST_CHARACTERS]
    typed, uninflected = (f" {' '.join(each(text))}" for each in (words, lemmas))
    found = [name for name in names if typed in f" {name}" or f"{uninflected} " in f" {name} "]
    found.sort(key=lambda name: (f" {name}" != typed, not f" {name}".startswith(typed)))
    return found[:limit]
