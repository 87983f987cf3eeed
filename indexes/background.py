"""What the embeddings of a collection have in common, told from a sample of them."""

import numpy as np
from numpy.typing import NDArray

SAMPLE_ROWS = 2048
SHRINKAGE = 3  # times the mean variance: only the axes that vary more than that are damped much


class Background:
    def __init__(self, sample: NDArray) -> None:
        self.mean = sample.mean(axis=0)
        centred = sample - self.mean
        scatter = centred.T @ centred
        level = SHRINKAGE * max(float(np.trace(scatter)), 1e-9) / min(centred.shape)
        self._damping = np.linalg.inv(np.eye(len(scatter), dtype=np.float32) + scatter / level)

    def whitened(self, direction: NDArray) -> NDArray:
        """With less of the ways in which all shots vary, such as indoors against outdoors."""
        # Not by BLAS, whose threads would go on spinning through the next scan.
        return np.einsum("ij,j->i", self._damping, direction)
