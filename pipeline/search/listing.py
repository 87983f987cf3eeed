"""A model's concepts, each with its best shots."""

from collections.abc import Sequence
from functools import cache

from shotseek.indexes.ranking import best_rows
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.results import Concept, Concepts, Hit
from shotseek.pipeline.concepts.bank import ConceptBank
from shotseek.pipeline.concepts.words import lemmas, words
from shotseek.pipeline.search.concept_filter import concept_names, shots_with
from shotseek.pipeline.search.near_names import did_you_mean
from shotseek.pipeline.search.parts import best_of_each_shot, part_at
from shotseek.pipeline.search.query import MOST_CHARACTERS, check_count
from shotseek.pipeline.search.request import SearchOptions
from shotseek.pipeline.search.saved_concepts import read_saved
from shotseek.pipeline.search.searcher import Searcher
from shotseek.pipeline.search.shot_lookup import ShotLookup


def list_concepts(
    searcher: Searcher,
    names: Sequence[str],
    k: int,
    models: Sequence[str],
    phrases: bool,
    offset: int = 0,
    limit: int | None = None,
) -> Concepts:
    for what, count in (("k", k), ("offset", offset), ("limit", limit or 0)):
        check_count(what, count, least=0)
    scorers = {
        name: searcher.models.scorer(name)
        for name in searcher.models.ensemble(SearchOptions.of(models=models))
    }
    banks = {name: scorer.model.bank for name, scorer in scorers.items()}
    if not any(map(len, banks.values())):
        raise InputError(f"There are no concepts in {', '.join(scorers)}: name another --model.")
    listed = [(model, n) for model, bank in banks.items() for n in bank.holding(names, phrases)]
    if names:
        wanted = ConceptBank(names)
        held = {each for model, n in listed for each in wanted.held_by(banks[model].names[n])}
        if lacking := [name for number, name in enumerate(names) if number not in held]:
            near = did_you_mean(lacking[0], concept_names(scorers.values()))
            raise InputError(f"No concept of {', '.join(scorers)} holds {lacking[0]!r}.{near}")

    @cache
    def in_any_model(name: str) -> int:
        return len(shots_with(name, list(scorers.values()), searcher.shots.table))

    found = []
    for model, number in listed[offset:][:limit]:
        bank = banks[model]
        rows, scores = scorers[model].index.concept_column(number)
        rows, scores = best_of_each_shot(searcher.shots.table, rows, scores)
        best = best_rows(scores, k).tolist() if k and len(rows) else []
        hits = [_hit(searcher.shots, int(rows[at]), round(float(scores[at]), 3)) for at in best]
        captions = bank.counts[number] if bank.counts else None
        name = bank.names[number]
        in_any = in_any_model(name) if len(scorers) > 1 else len(rows)
        found.append(Concept(name, captions, model, len(rows), hits, in_any))
    return Concepts(found)


def _hit(shots: ShotLookup, index_row: int, score: float) -> Hit:
    table = shots.table
    return shots.hit(int(table.index_shots[index_row]), score, part=part_at(table, index_row))


def suggest_concepts(searcher: Searcher, text: str, limit: int, models: Sequence[str]) -> list[str]:
    """Names that start with the text come first, then those with a later word that does.

    Among equals, those that users have saved come before the models' own.
    """
    check_count("limit", limit, least=0)
    banks = searcher.models.banks(SearchOptions.of(models=models))
    saved = read_saved(searcher.shots.generation.store.path)
    names = {f" {' '.join(words(each.name))}": each.name for each in saved}
    names |= {
        key: name for bank in banks for name in bank.names if (key := f" {name}") not in names
    }
    text = text[:MOST_CHARACTERS]
    typed, uninflected = (f" {' '.join(each(text))}" for each in (words, lemmas))
    found = [key for key in names if typed in key or f"{uninflected} " in f"{key} "]
    found.sort(key=lambda key: (key != typed, not key.startswith(typed)))
    return [names[key] for key in found[:limit]]
