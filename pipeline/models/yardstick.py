"""How well a shot fits just any sentence, which says what its cosine to a query is worth.

Cosines differ in level from one encoder to another, and from shot to shot. So they are counted in
deviations: how far they stand above those of ordinary sentences. The constants were chosen on
MSR-VTT's validation and training clips, with SigLIP 2.
"""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from shotseek.pipeline.models.card import WEIGHTS, Card

BEST_SENTENCES = 32  # their mean is a shot's hubness: a hub fits many sentences fairly well
HUB_PENALTY = 0.6
CLARITY_POWER = 3  # a frame that shows something half as clearly counts an eighth as much
# A plain word gets lower cosines from the right shot than a detailed sentence does.
PLAINNESS_BONUS = 0.15
STEEPNESS = 2.5  # of a probability's logit, for each deviation
# The best of many wrong shots fits better than the best of a few. It was measured on small sets,
# so it is not drawn out further than this.
FEWEST_SHOTS, MOST_SHOTS = 20, 3000
# What a store keeps depends on these.
RECIPE = [BEST_SENTENCES, PLAINNESS_BONUS, STEEPNESS, CLARITY_POWER]


class Usual(NamedTuple):
    """Of each shot's cosines to the ordinary sentences."""

    mean: NDArray
    spread: NDArray
    hubness: NDArray


def has_yardstick(card: Card) -> bool:
    """Trained models have none, and nor has the zero-shot model of an earlier release."""
    return "ordinary" in card.network


def needed_deviations(shots: int) -> float:
    """For an even chance of a true match, among so many shots."""
    return 0.97 * math.sqrt(math.log(min(max(shots, FEWEST_SHOTS), MOST_SHOTS))) - 0.4


def probability(excess: NDArray) -> NDArray:
    """From the deviations beyond those needed."""
    return (1 + np.tanh(STEEPNESS * excess / 2)) / 2


class Yardstick:
    def __init__(self, sentences: NDArray) -> None:
        self._sentences, self._middle = sentences, sentences.mean(axis=0)

    @classmethod
    def of(cls, folder: Path, card: Card) -> "Yardstick | None":
        if not has_yardstick(card):
            return None
        vectors = load_file(folder / WEIGHTS)
        return cls(np.concatenate([vectors["ordinary"], vectors["everyday"]]))

    def usual(self, embeddings: NDArray) -> Usual:
        cosines = embeddings.astype(np.float32) @ self._sentences.T
        best = np.partition(cosines, -BEST_SENTENCES, axis=1)[:, -BEST_SENTENCES:]
        return Usual(cosines.mean(axis=1), cosines.std(axis=1), best.mean(axis=1))

    def weights(self, frames: NDArray) -> NDArray:
        """Of frames in their shot's mean, so that an empty road does not drown the car on it.

        A frame that clearly shows something fits a few sentences much better than the rest.
        """
        usual = self.usual(frames)
        return (usual.hubness - usual.mean).clip(min=1e-3) ** CLARITY_POWER

    def bonus(self, texts: NDArray) -> NDArray:
        """The deviations that a text's vector is given for being plainer than most."""
        # Not by BLAS, whose threads would go on spinning through the next scan.
        ordinary, given = (np.einsum("...i,i", v, self._middle) for v in (self._sentences, texts))
        return PLAINNESS_BONUS * (given - ordinary.mean()) / max(ordinary.std(), 1e-6)
