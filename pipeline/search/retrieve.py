"""The first step of a search: give every shot a score."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from shotseek.indexes.text.terms import words
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.results import MATCH_KINDS
from shotseek.pipeline.search import confidence
from shotseek.pipeline.search.concept_filter import with_concepts
from shotseek.pipeline.search.editing import Edits
from shotseek.pipeline.search.examples import LIKE_SHARE, Examples, examples_fit, vector_fit
from shotseek.pipeline.search.filters import kept_rows, marked_rows
from shotseek.pipeline.search.fit import Fit, most_confident, together
from shotseek.pipeline.search.fitting import Fitting
from shotseek.pipeline.search.loaded_models import LoadedModels
from shotseek.pipeline.search.model_query import ModelQuery, unknown_words
from shotseek.pipeline.search.parts import by_best_part
from shotseek.pipeline.search.query import Query, has_operators, parse, sentences, written
from shotseek.pipeline.search.ranking import Scores, mean_of
from shotseek.pipeline.search.request import SearchRequest
from shotseek.pipeline.search.saved_concepts import saved_names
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
    confidence: Scores | None = None  # by shot
    cosines: Callable[[NDArray], NDArray] | None = None  # of rows of the pictures' indexes


@dataclass(frozen=True)
class Retrieved:
    first: Scored
    later: Scored | None  # for `then`
    among: NDArray | None  # the shots that the filters keep; None for all
    by_model: list[ModelQuery]  # of both queries
    rewritten: str | None
    saved_concepts: list[str] = field(default_factory=list)  # the names that the queries held


def retrieve(models: LoadedModels, shots: ShotLookup, request: SearchRequest) -> Retrieved:
    found = _by_all(models, shots, request)
    sure = confidence.at_least(request.min_confidence or 0, found.first.confidence, found.among)
    return replace(found, among=sure)


def _by_all(models: LoadedModels, shots: ShotLookup, request: SearchRequest) -> Retrieved:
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
        sure = confidence.of_words(by_words)
        return Retrieved(Scored(scores, None, [], required, None, sure), None, among, [], None)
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
    if request.unlike and not (query.strip() or request.has_example or request.add):
        raise InputError("Shots that are unliked need a query or a liked shot to count against.")
    saved = saved_names(shots.generation.store.path)
    edits = Edits(request.add, request.drop, request.negate, models.banks(request), saved)
    is_typed = query.strip() or not (request.has_example or request.add)
    typed = parse(query) if is_typed else None
    first = edits.applied_to(typed)
    if first is None and not request.has_example:
        raise InputError(f"Nothing is left of the query {request.query!r} to search for.")
    second = None if request.then is None else parse(request.then)

    ensemble = models.ensemble(request)
    by_example, share, able = _by_example(models, shots, request, ensemble)
    fitting = Fitting(models, shots, request, ensemble if first or second else able, saved)

    def scored(query: Query | None, example: Fit | None = None) -> Scored:
        by_model = fitting.by_model(query)
        fit = fitting.of_query(query, by_model) if query else None
        fit = together(fit, example, share) if fit and example else fit or example
        assert fit
        if request.vector is not None:  # or what only the vector finds would be folded away
            fit = replace(fit, confidence=None)
        by_shot = by_best_part(fit.scores, shots.table)
        sure = fit.confidence and by_best_part(fit.confidence, shots.table)
        return Scored(by_shot, fit.scores, by_model, (), query, sure, fit.cosines)

    found, later = scored(first, by_example), scored(second) if second else None
    named = [
        c.name for q in (first, second) for text, _ in sentences(q) for c in saved.named_in(text)
    ]
    is_plain = isinstance(first, str) and first == typed and not (request.has_example or named)
    if is_plain and request.uses_text and (helping := find_helping(shots, str(first))):
        has_concepts = any(each.has_concepts for each in found.by_model)
        names_only_things = has_concepts and not unknown_words(found.by_model)
        matched = helping.by_shot(found.by_shot.all)
        with_words = with_gains(found.by_shot, matched, helping.phrase.words, names_only_things)
        sure = found.confidence and most_confident([found.confidence, confidence.of_words(matched)])
        found = replace(found, by_shot=with_words, words=[helping], confidence=sure)
    both = fitting.by_model(first, second) if second else found.by_model
    rewritten = None if first == typed else written(first)
    return Retrieved(found, later, among, both, rewritten, list(dict.fromkeys(named)))


def _by_example(
    models: LoadedModels, shots: ShotLookup, request: SearchRequest, ensemble: Mapping[str, float]
) -> tuple[Fit | None, float, Mapping[str, float]]:
    """The fit, its share beside a query's, and the models that gave it."""
    if request.vector is not None:
        [(name, vector)] = vector_by_model(models, request).items()
        return vector_fit(vector, models.scorer(name), request.exact), LIKE_SHARE, {name: 1.0}
    if not (request.has_example or request.unlike):
        return None, 0, ensemble
    like, unlike = marked_rows(shots, request)
    pictures = []
    if request.picture is not None:
        from shotseek.pipeline.search.pictures import read_picture

        pictures.append(read_picture(request.picture))
    examples = Examples([*like, *pictures], unlike)
    fit, able = examples_fit(examples, models, ensemble, request.exact)
    return fit, examples.share, able
