"""A user's own vector, and the model or features in whose space it lies."""

import numpy as np
from numpy.typing import NDArray

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.formats.vectors import read_numbers
from shotseek.pipeline.search.loaded_models import LoadedModels
from shotseek.pipeline.search.request import SearchRequest


def vector_by_model(models: LoadedModels, request: SearchRequest) -> dict[str, NDArray]:
    """As a unit vector, under the one name that it fits. A guess would rank by noise."""
    vector = np.atleast_1d(read_numbers(request.vector or b"").squeeze())
    if vector.ndim != 1:
        raise InputError(f"Search by one vector, not by an array of the shape {vector.shape}.")
    if not 0 < (length := np.linalg.norm(vector)) < np.inf:
        raise InputError("A vector's values should be finite, and not all 0.")
    names = list(models.ensemble(request))
    if not request.models:
        names += [name for name, column in models.features.items() if "imported" in column.recipe]
    widths = {name: models.model(name).card.dim for name in names}
    fitting = [name for name, width in widths.items() if width == len(vector)]
    if request.models:  # features that are named beside a model are there for the vector
        fitting = [name for name in fitting if name in models.features] or fitting
    if not fitting:
        have = " and ".join(f"{name} has {width:,}" for name, width in widths.items())
        raise InputError(f"The vector has {len(vector):,} values, but {have}.")
    if len(fitting) > 1:
        raise InputError(f"The vector fits {' and '.join(fitting)}: name its own with --model.")
    return {fitting[0]: (vector / length).astype(np.float32)}
