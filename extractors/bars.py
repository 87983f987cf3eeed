"""Find the picture inside black bars."""

import numpy as np
from numpy.typing import NDArray

from shotseek.extractors.frames import Picture

BLACK = 24  # the brightest level of a bar, with a codec's noise
LEAST_BAR, LEAST_PICTURE = 0.04, 0.15  # of the frame's height or width
# A dark scene is black at its edges too. Bars are alike on both sides, and end in a straight line.
UNEVEN_LINES, LIT_SHARE = 2, 0.5


class Bars:
    """For a video's pictures in order. Bars that were seen once hold while they stay black."""

    def __init__(self) -> None:
        self._lines = [0, 0]

    def shares(self, small: Picture) -> tuple[float, float]:
        """Of the height, and of the width, that each of two bars takes."""
        lit = np.maximum.reduce([small[..., channel] for channel in range(3)]) > BLACK
        rows = self._lines[0] = _bar(lit, self._lines[0])
        columns = self._lines[1] = _bar(lit[rows : len(lit) - rows].T, self._lines[1])
        return rows / lit.shape[0], columns / lit.shape[1]


def _bar(lit: NDArray, known: int) -> int:
    """The number of rows in the bar above, and in the one below."""
    if not len(rows := np.flatnonzero(lit.any(axis=1))):
        return known
    above, below = int(rows[0]), len(lit) - 1 - int(rows[-1])
    lines = min(above, below)
    if 0 < known <= lines:
        return known
    is_sized = LEAST_BAR <= lines / len(lit) <= (1 - LEAST_PICTURE) / 2
    if not is_sized or abs(above - below) > UNEVEN_LINES:
        return 0
    # The outermost row may be half bar.
    edges = lit[[min(rows[0] + 1, rows[-1]), max(rows[-1] - 1, rows[0])]]
    return lines if edges[:, lit.any(axis=0)].mean(axis=1).min() >= LIT_SHARE else 0
