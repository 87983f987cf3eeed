"""The first step of a search: give every shot a score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np
from numpy.typing import NDArray

from shotseek.indexes.fusion import mix
from shotseek.indexes.text.terms import words
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.results import MATCH_KINDS
from shotseek.pipeline.search.concept_filter import with_concepts
from shotseek.pipeline.search.editing import Edits
from shotseek.pipeline.search.ensemble import shares
from shotseek.pipeline.search.filters import kept_rows
from shotseek.pipeline.search.loaded_models import LoadedModels
from shotseek.pipeline.search.model_query import ModelQuery, query_scores, unknown_words
from shotseek.pipeline.search.parts import by_best_part
from shotseek.pipeline.search.query import Query, has_operators, parse, sentences, written
from shotseek.pipeline.search.ranking import Scores, mean_of
from shotseek.pipeline.search.request import SearchRequest
from shotseek.pipeline.search.shot_lookup import ShotLookup
from shotseek.pipeline.search.vectors import vector_by_model
from shotseek.pipeline.search.words import (
    WordsFound,
    find_helping,
    find_required,
    split_quotes,
    with_all_phrases,
    with_gains,
)


@dataclass(frozen=True)
class Scored:
    """How well each shot fits one query."""

    by_shot: Scores
    by_row: Scores | None  # of the pictures' indexes, where a long shot's parts have rows too
    by_model: list[ModelQuery]
    words: Sequence[WordsFound] = ()
    query: Query | None = None  # its sentences, for a second look


@dataclass(frozen=True)
class Retrieved:
    first: Scored
    later: Scored | None  # for `then`
    among: NDArray | None  # the shots that the filters keep; None for all
    by_model: list[ModelQuery]  # of both queries
    rewritten: str | None


def retrieve(models: LoadedModels, shots: ShotLookup, request: SearchRequest) -> Retrieved:
    query, required = _required_words(shots, request)
    among = filtered(models, shots, request)
    if not required:
        return _by_pictures(models, shots, request, query, among)
    by_words, matching = with_all_phrases(required)
    scores = Scores(lambda rows: by_words if rows is None else by_words[rows], estimated=False)
    among = matching if among is None else np.intersect1d(among, matching, assume_unique=True)
    if not (query.strip() or request.has_example or request.add):
        if request.then is not None:
            raise InputError("A search for one shot and then another needs a query for the first.")
        return Retrieved(Scored(scores, None, [], required), None, among, [], None)
    found = _by_pictures(models, shots, request, query, among)
    both = mean_of(found.first.by_shot, scores)
    return replace(
        found, first=replace(found.first, by_shot=both, words=[*required, *found.first.words])
    )


def filtered(models: LoadedModels, shots: ShotLookup, request: SearchRequest) -> NDArray | None:
    return with_concepts(kept_rows(shots, request), models, shots.table, request)


def _required_words(shots: ShotLookup, request: SearchRequest) -> tuple[str, list[WordsFound]]:
    """The query less its phrases in quotes, and where the words are that a hit must have."""
    query, required = request.query, list[WordsFound]()
    if request.uses_text and shots.has_text and not has_operators(query):
        quoted, rest = split_quotes(query)
        if quoted:  # as one text, so that the limit on words holds for all of them together
            query = rest if words(rest) else ""
            required += find_required(shots, " ".join(f'"{each}"' for each in quoted), MATCH_KINDS)
    if request.said is not None:
        required += find_required(shots, request.said, ["said"])
    if request.written is not None:
        required += find_required(shots, request.written, ["written"])
    return query, required


def _by_pictures(
    models: LoadedModels,
    shots: ShotLookup,
    request: SearchRequest,
    query: str,
    among: NDArray | None,
) -> Retrieved:
    edits = Edits(request.add, request.drop, request.negate, models.banks(request))
    is_typed = query.strip() or not (request.has_example or request.add)
    typed = parse(query) if is_typed else None
    first = edits.applied_to(typed)
    if first is None and not request.has_example:
        raise InputError(f"Nothing is left of the query {request.query!r} to search for.")
    second = None if request.then is None else parse(request.then)

    ensemble, by_example = models.ensemble(request), []
    if request.has_example:
        scores, able = _example_scores(models, shots, request, ensemble)
        by_example, ensemble = [scores], ensemble if first or second else able

    def by_model(*queries: Query | None) -> list[ModelQuery]:
        parts = [part for query in queries for part in sentences(query)]
        return [
            ModelQuery(name, models.scorer(name), share, parts, request)
            for name, share in ensemble.items()
        ]

    def scored(query: Query | None, *others: Scores) -> Scored:
        queries = by_model(query)
        by_text = [query_scores(query, queries, request.exact)] if query else []
        by_row = reduce(mean_of, [*others, *by_text])
        return Scored(by_best_part(by_row, shots.table), by_row, queries, query=query)

    found, later = scored(first, *by_example), scored(second) if second else None
    is_plain = isinstance(first, str) and first == typed and not request.has_example
    if is_plain and request.uses_text and (helping := find_helping(shots, str(first))):
        has_concepts = any(each.has_concepts for each in found.by_model)
        names_only_things = has_concepts and not unknown_words(found.by_model)
        with_words = with_gains(found.by_shot, helping, names_only_things)
        found = replace(found, by_shot=with_words, words=[helping])
    both = by_model(first, second) if second else found.by_model
    return Retrieved(found, later, among, both, None if first == typed else written(first))


def _example_scores(
    models: LoadedModels, shots: ShotLookup, request: SearchRequest, ensemble: Mapping[str, float]
) -> tuple[Scores, dict[str, float]]:
    """By the models that can embed the shot or the picture, which are returned too."""
    from shotseek.pipeline.search.pictures import read_picture

    if request.vector is not None:
        [(name, own)] = vector_by_model(models, request).items()
        signal = models.scorer(name).index.cosines(own, request.exact)
        return Scores(partial(mix, [(1.0, signal)]), bool(signal.true_scores)), {name: 1.0}
    example: int | NDArray
    if request.picture is None:
        example = shots.row(request.like or "")
        why = f"has an embedding of {request.like}, since that shot lacks their features"
    else:
        example = read_picture(request.picture)
        why = "can embed a picture, since their features were imported under a name"
    vectors = {
        name: vector
        for name in ensemble
        if (vector := models.scorer(name).example_vector(example)) is not None
    }
    if not vectors:
        raise InputError(f"None of the models in use ({', '.join(ensemble)}) {why}.")
    able = shares({name: ensemble[name] for name in vectors})
    terms = [(able[n], models.scorer(n).index.cosines(vectors[n], request.exact)) for n in able]
    return Scores(partial(mix, terms), any(signal.true_scores for _, signal in terms)), able
