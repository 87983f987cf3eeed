"""When to search a whole picture, for the text that never holds still: signs, credits."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from shotseek.extractors.text.ocr.edges import HELD_SECONDS
from shotseek.extractors.text.ocr.views import View

THUMBNAIL = 32, 18
CUT, CHANGE = 25, 6  # mean differences between thumbnails, of 255
SHORTEST_WAIT, LONGEST_WAIT = 3.0, 8.0  # seconds after a search: with a cut, and with none


class Scenes:
    def __init__(self) -> None:
        self._thumbnail: NDArray | None = None
        self._searched: NDArray | None = None
        self._searched_at = -math.inf
        self._cut_at = math.inf  # the first since that search

    def update(self, view: View) -> None:
        thumbnail = cv2.resize(view.small, THUMBNAIL, interpolation=cv2.INTER_AREA)
        if _difference(thumbnail, self._thumbnail) > CUT:
            self._cut_at = min(self._cut_at, view.time)
        self._thumbnail = thumbnail

    def is_due(self, time: float) -> bool:
        # By then the new scene's still edges are known, and the one search serves them too.
        is_new = time >= self._cut_at + HELD_SECONDS
        has_waited = time >= self._searched_at + (SHORTEST_WAIT if is_new else LONGEST_WAIT)
        has_begun = is_new or self._searched is not None
        return has_begun and has_waited and self.has_changed()

    def has_changed(self) -> bool:
        return _difference(self._thumbnail, self._searched) > CHANGE

    def was_searched(self) -> bool:
        return self._searched is not None

    def mark_searched(self, time: float) -> None:
        self._searched, self._searched_at, self._cut_at = self._thumbnail, time, math.inf


def _difference(first: NDArray | None, second: NDArray | None) -> float:
    if first is None or second is None:
        return math.inf
    return float(np.mean(cv2.absdiff(first, second)))
