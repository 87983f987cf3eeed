"""Fuse the scores of a researcher's own model with ours."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.formats.runs import scaled
from shotseek.pipeline.formats.vectors import read_numbers
from shotseek.pipeline.search.loaded_models import LoadedModels
from shotseek.pipeline.search.ranking import Scores, mean_of
from shotseek.pipeline.search.request import SearchRequest
from shotseek.pipeline.search.retrieve import Retrieved, Scored, filtered, retrieve
from shotseek.pipeline.search.shot_lookup import ShotLookup


def retrieve_and_fuse(models: LoadedModels, shots: ShotLookup, request: SearchRequest) -> Retrieved:
    if request.fuse is None:
        return retrieve(models, shots, request)
    theirs = _scores_by_row(request.fuse, shots)
    outside = Scores(lambda rows: theirs if rows is None else theirs[rows], estimated=False)
    wanted = (request.query.strip(), request.add, request.said, request.written, request.then)
    if not (any(wanted) or request.has_example):
        return Retrieved(
            Scored(outside, None, []), None, filtered(models, shots, request), [], None
        )
    found = retrieve(models, shots, request)
    both = mean_of(found.first.by_shot, outside, request.fuse_weight)
    # Our confidence would have the shots that only the other model finds folded away.
    return replace(found, first=replace(found.first, by_shot=both, confidence=None))


def _scores_by_row(given: Path | bytes | Mapping[str, float], shots: ShotLookup) -> NDArray:
    """From 0 to 1, and 0 for a shot that has none."""
    scores = np.zeros(len(shots.table), np.float32)
    if isinstance(given, Mapping):
        known = {shot: score for shot, score in scaled(given).items() if shot in shots}
        if unknown := next((shot for shot in given if shot not in known), None):
            if not known:
                raise InputError(f"The store has none of the shots to fuse, such as {unknown!r}.")
            lacking = len(given) - len(known)
            log.warning("The store lacks %d of the shots to fuse, such as %r.", lacking, unknown)
        scores[[*map(shots.row, known)]] = [*known.values()]
        return scores
    values = read_numbers(given)
    if values.shape != scores.shape:
        raise InputError(
            f"Scores to fuse should be one for each of the store's {len(scores):,} shots, in the "
            f"order of `shotseek shots`, and not an array of the shape {values.shape}."
        )
    if np.isinf(values).any():
        raise InputError("Scores to fuse should be finite, or NaN for a shot that has none.")
    if len(present := values[has := ~np.isnan(values)]):
        spread = np.ptp(present)
        scores[shots.order.rows[has]] = (present - present.min()) / spread if spread else 1
    return scores
