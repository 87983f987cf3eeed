"""Some seconds of glances, as arrays."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from shotseek.extractors.detection.glances import Glance

LIVE_LEVELS = 4


class Stretch:
    def __init__(self, glances: Sequence[Glance]) -> None:
        self.times = np.array([each.time for each in glances])
        self.ends = np.array([each.end for each in glances])
        self.grey = np.stack([each.grey for each in glances])
        # Frames x RGB x rows x columns
        coarse = np.stack([each.coarse for each in glances]).transpose(0, 3, 1, 2)
        self.coarse = coarse.astype(np.float32, order="C")

    def __len__(self) -> int:
        return len(self.times)

    def around(self, at: int, seconds: float, least_frames: int = 1) -> tuple[int, int]:
        """The start and stop of the frames shown within some seconds of frame `at`'s coming."""
        first = int(np.searchsorted(self.ends, self.times[at] - seconds, side="right"))
        stop = int(np.searchsorted(self.times, self.times[at] + seconds))
        return max(0, min(first, at - least_frames)), min(len(self), max(stop, at + least_frames))

    def live_cells(self, frames: slice = slice(None)) -> NDArray[np.bool_]:
        """Those that change at all. Bars, borders and a still ground say nothing of a cut."""
        return np.ptp(self.coarse[frames], axis=0).max(axis=0) >= LIVE_LEVELS


def widened(marks: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """With the eight neighbours of each mark."""
    padded = np.pad(marks, 1)
    rows = padded[:-2] | padded[1:-1] | padded[2:]
    return rows[:, :-2] | rows[:, 1:-1] | rows[:, 2:]
