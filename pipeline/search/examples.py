"""Score the rows by shots and a picture that are like what is wanted, and by shots that are not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from shotseek.extractors.frames import Picture
from shotseek.indexes.fusion import mix
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.search.ensemble import shares
from shotseek.pipeline.search.fit import Fit, most_confident
from shotseek.pipeline.search.loaded_models import LoadedModels
from shotseek.pipeline.search.ranking import Scores
from shotseek.pipeline.search.scoring import Scorer

UNLIKE_WEIGHT = 0.6  # against the liked examples' 1
# Beside a sentence. Shots that are only unliked resemble the right ones, so they count for less.
LIKE_SHARE, UNLIKE_SHARE = 0.5, 0.25
# At this cosine, half of MSR-VTT's validation clips share their subject.
ALIKE, ALIKE_WIDTH = 0.85, 0.035


@dataclass(frozen=True)
class Examples:
    like: Sequence[int | Picture]  # rows, or pictures
    unlike: Sequence[int] = ()

    @property
    def share(self) -> float:
        return LIKE_SHARE if self.like else UNLIKE_SHARE


def examples_fit(
    examples: Examples, models: LoadedModels, ensemble: Mapping[str, float], exact: bool
) -> tuple[Fit | None, dict[str, float]]:
    """By the models that can embed the examples, which are returned too.

    There is no fit if shots are only unliked, and none of them has an embedding.
    """
    scorers = {name: models.scorer(name) for name in ensemble}
    liked, unliked = (
        {name: _vectors(scorer, each) for name, scorer in scorers.items()}
        for each in (examples.like, examples.unlike)
    )
    needed = liked if examples.like else unliked
    if not any(needed.values()):
        if not examples.like:
            return None, dict(ensemble)
        why = (
            "has an embedding of the example, since that shot lacks their features"
            if all(isinstance(each, int) for each in examples.like)
            else "can embed a picture, since their features were imported under a name"
        )
        raise InputError(f"None of the models in use ({', '.join(ensemble)}) {why}.")
    able = shares({name: share for name, share in ensemble.items() if needed[name]})
    terms = [
        (share, scorers[n].index.cosines(_direction(scorers[n], liked[n], unliked[n]), exact))
        for n, share in able.items()
    ]
    scores = Scores(partial(mix, terms), any(signal.true_scores for _, signal in terms))
    main = max(able, key=lambda name: (bool(scorers[name].model.yardstick), able[name]))
    if not (nearest := _nearest(scorers[main], liked[main], exact)):
        return Fit(scores), able
    judged = nearest if scorers[main].model.yardstick else None
    if not judged and (lender := models.lender_of_confidence(able)):
        scorer = models.scorer(lender)
        judged = _nearest(scorer, _vectors(scorer, examples.like), exact)
    return Fit(scores, judged and _alike(judged), nearest.at), able


def vector_fit(vector: NDArray, scorer: Scorer, exact: bool) -> Fit:
    signal = scorer.index.cosines(vector, exact)
    scores = Scores(partial(mix, [(1.0, signal)]), bool(signal.true_scores))
    return Fit(scores, cosines=partial(scorer.index.cosines_at, vector))


def _vectors(scorer: Scorer, examples: Sequence[int | Picture]) -> list[NDArray]:
    return [vector for each in examples if (vector := scorer.example_vector(each)) is not None]


def _direction(scorer: Scorer, liked: list[NDArray], unliked: list[NDArray]) -> NDArray:
    """One example stands for itself. Several stand for what sets them apart from most shots.

    That is a linear discriminant, so any number of examples takes one scan.
    """
    if len(liked) == 1 and not unliked:
        return liked[0]
    background = scorer.background
    apart = np.zeros_like(background.mean)
    for weight, vectors in ((1, liked), (-UNLIKE_WEIGHT, unliked)):
        if vectors:
            apart += weight * (np.mean(vectors, axis=0) - background.mean)
    direction = background.whitened(apart)
    return direction / max(np.linalg.norm(direction), 1e-12)


def _nearest(scorer: Scorer, vectors: list[NDArray], exact: bool) -> Scores | None:
    """Each row's cosine to the nearest of them."""
    return most_confident(scorer.cosines(vector, exact) for vector in vectors)


def _alike(cosines: Scores) -> Scores:
    return Scores(
        lambda rows: (1 + np.tanh((cosines.at(rows) - ALIKE) / ALIKE_WIDTH / 2)) / 2, True
    )
