"""The first step of a search: give every shot a score."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial, reduce

from numpy.typing import NDArray

from shotseek.indexes.fusion import mix
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.search.editing import Edits
from shotseek.pipeline.search.ensemble import shares
from shotseek.pipeline.search.filters import kept_rows
from shotseek.pipeline.search.loaded_models import LoadedModels
from shotseek.pipeline.search.model_query import ModelQuery, query_scores
from shotseek.pipeline.search.parts import by_best_part
from shotseek.pipeline.search.query import Query, parse, sentences, written
from shotseek.pipeline.search.ranking import Scores, mean_of
from shotseek.pipeline.search.request import SearchRequest
from shotseek.pipeline.search.shot_lookup import ShotLookup


@dataclass(frozen=True)
class Scored:
    """How well each shot fits one query."""

    by_shot: Scores
    by_row: Scores  # of the indexes, where a long shot has one for each of its parts too
    by_model: list[ModelQuery]


@dataclass(frozen=True)
class Retrieved:
    first: Scored
    later: Scored | None  # for `then`
    among: NDArray | None  # the shots that the filters keep; None for all
    by_model: list[ModelQuery]  # of both queries
    rewritten: str | None


def retrieve(models: LoadedModels, shots: ShotLookup, request: SearchRequest) -> Retrieved:
    edits = Edits(request.add, request.drop, request.negate)
    is_typed = request.query.strip() or not (request.has_example or request.add)
    typed = parse(request.query) if is_typed else None
    first = edits.applied_to(typed)
    if first is None and not request.has_example:
        raise InputError(f"Nothing is left of the query {request.query!r} to search for.")
    second = None if request.then is None else parse(request.then)
    among = kept_rows(shots, request)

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
        return Scored(by_best_part(by_row, shots.table), by_row, queries)

    found, later = scored(first, *by_example), scored(second) if second else None
    both = by_model(first, second) if second else found.by_model
    return Retrieved(found, later, among, both, None if first == typed else written(first))


def _example_scores(
    models: LoadedModels, shots: ShotLookup, request: SearchRequest, ensemble: Mapping[str, float]
) -> tuple[Scores, dict[str, float]]:
    """By the models that can embed the shot or the picture, which are returned too."""
    from shotseek.pipeline.search.pictures import read_picture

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
