"""Keep a search to the shots in which concepts were found."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.search.loaded_models import LoadedModels
from shotseek.pipeline.search.near_names import did_you_mean
from shotseek.pipeline.search.request import SearchRequest
from shotseek.pipeline.search.scoring import Scorer
from shotseek.pipeline.store.shot_table import ShotTable


def shots_with(name: str, scorers: Sequence[Scorer], table: ShotTable) -> NDArray:
    """The rows of the shots in which any of the models found the concept."""
    columns = [
        scorer.index.concept_column(number)[0]
        for scorer in scorers
        if (number := scorer.model.bank.find(name)) is not None
    ]
    if not columns:
        near = did_you_mean(name, concept_names(scorers))
        raise InputError(f"No model in use has the concept {name!r}.{near}")
    return np.unique(table.index_shots[np.concatenate(columns)]).astype(np.intp)


def concept_names(scorers: Iterable[Scorer]) -> list[str]:
    return list(dict.fromkeys(name for scorer in scorers for name in scorer.model.bank.names))


def with_concepts(
    among: NDArray | None, models: LoadedModels, table: ShotTable, request: SearchRequest
) -> NDArray | None:
    """Those of the rows that have every concept that the request asks for. None stands for all."""
    for name in request.concepts:
        rows = shots_with(name, [models.scorer(each) for each in models.ensemble(request)], table)
        among = rows if among is None else np.intersect1d(among, rows, assume_unique=True)
    return among
