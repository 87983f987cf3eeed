"""The cheap check for new text: edges like those of letters, which appear and then hold still."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from shotseek.extractors.text.ocr.boxes import Box
from shotseek.extractors.text.ocr.views import STEP, View

STRONG = 110  # of Sobel's filter, which gives four times a step in brightness
SAME_DIRECTION = 16  # in 256ths of a turn
HELD_SECONDS = 1.9 * STEP  # three views
WIDEST_STROKE, LETTER_GAP = 15, 13  # pixels
# A word has at least this many pixels at the sides of its strokes, this densely.
FEWEST_PIXELS, LOWEST_DENSITY = 60, 0.12
LOWEST_TEXT, NARROWEST_TEXT = 5, 14
MARGIN = 14  # rows that the detector sees above and below


class Print(NamedTuple):
    """The edges of a line of text, to tell cheaply whether it is still there."""

    marked: NDArray[np.bool_]
    direction: NDArray[np.uint8]


def _agree(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> NDArray[np.bool_]:
    return first - second + np.uint8(SAME_DIRECTION) <= 2 * SAME_DIRECTION  # bytes wrap, as angles


class Edges:
    """Directions are compared, since an edge's strength varies with the footage behind it."""

    def __init__(self, width: int, height: int) -> None:
        shape = height, width
        self._strength: NDArray = np.zeros(shape, np.float32)
        self._direction = np.zeros(shape, np.uint8)
        self._strong = np.zeros(shape, bool)
        self._held = np.zeros(shape, bool)
        self._since = np.zeros(shape, np.float32)
        # The edges that the detector has seen. They outlast whatever passes in front of them.
        self._seen_strength = np.zeros(shape, np.float32)
        self._seen_direction = np.zeros(shape, np.uint8)

    def update(self, view: View) -> None:
        grey = cv2.cvtColor(view.small, cv2.COLOR_RGB2GRAY)
        across, down = cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1)
        strength, angle = cv2.cartToPolar(across, down)
        direction = (angle * (128 / np.pi)).astype(np.int16).astype(np.uint8)
        strong = strength > STRONG
        stayed = strong & self._strong & _agree(direction, self._direction)
        np.copyto(self._since, view.time, where=~stayed)
        self._strength, self._direction, self._strong = strength, direction, strong
        self._held = self._since <= view.time - HELD_SECONDS

    def new_bands(self, known: list[Box]) -> list[tuple[int, int]]:
        """The top and bottom of each band of rows that may hold text besides the `known`."""
        is_seen = _agree(self._direction, self._seen_direction)
        is_seen &= self._strength < 1.8 * self._seen_strength  # or else it has been fading in
        new = self._held & ~is_seen
        for box in known:
            new[box.area] = False
        if np.count_nonzero(new) < FEWEST_PIXELS:
            return []
        strokes = self._sides_of_strokes(new)
        words = cv2.morphologyEx(strokes, cv2.MORPH_CLOSE, np.ones((1, LETTER_GAP), np.uint8))
        words = cv2.morphologyEx(words, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        rows = np.zeros(len(new), bool)
        for left, top, width, height, _ in cv2.connectedComponentsWithStats(words)[2][1:]:
            if height >= LOWEST_TEXT and width >= max(NARROWEST_TEXT, height / 2):
                area = np.s_[top : top + height, left : left + width]
                count = np.count_nonzero(strokes[area])
                # In a ticker or in leaves, a few of many edges hold still by chance.
                stands_out = np.count_nonzero(new[area]) > 0.4 * self._strong[area].sum()
                if stands_out and count >= max(FEWEST_PIXELS, LOWEST_DENSITY * width * height):
                    margin = MARGIN + height // 2
                    rows[max(0, top - margin) : top + height + margin] = True
        ends = np.flatnonzero(np.diff(rows, prepend=False, append=False)).tolist()
        return list(zip(ends[::2], ends[1::2], strict=True))

    def _sides_of_strokes(self, edges: NDArray[np.bool_]) -> NDArray[np.uint8]:
        """Those edges that have an opposite one close beside them."""
        rising = (edges & (self._direction + np.uint8(40) <= 80)).view(np.uint8)
        falling = (edges & (self._direction - np.uint8(88) <= 80)).view(np.uint8)
        reach = np.ones((1, 2 * WIDEST_STROKE + 1), np.uint8)
        left = np.logical_and(rising, cv2.dilate(falling, reach))
        right = np.logical_and(falling, cv2.dilate(rising, reach))
        return (left | right).view(np.uint8)

    def mark_seen(self, area: slice | tuple[slice, slice]) -> None:
        held = self._held[area]
        np.copyto(self._seen_strength[area], self._strength[area], where=held)
        np.copyto(self._seen_direction[area], self._direction[area], where=held)

    def forget(self, box: Box, time: float) -> None:
        """Whatever is in the box counts as new from now, even what it shares with the old text."""
        self._seen_strength[box.area] = 0
        self._since[box.area] = time
        self._held[box.area] = False

    def held_since(self, box: Box) -> float | None:
        """When the text in the box came to rest, if it has."""
        held = self._held[box.area]
        if held.sum() <= 0.25 * self._strong[box.area].sum():
            return None
        # The footage behind it may have been still for longer.
        return float(np.quantile(self._since[box.area][held], 0.7, method="nearest"))

    def print_of(self, box: Box) -> Print:
        marked = self._strong if self.held_since(box) is None else self._held
        return Print(marked[box.area].copy(), self._direction[box.area].copy())

    def still_show(self, box: Box, before: Print) -> bool:
        """Whether every stretch of about one letter has kept most of its edges."""
        kept = before.marked & (self._strength[box.area] > STRONG / 2)
        kept &= _agree(self._direction[box.area], before.direction)
        letter = np.ones(max(3, round(box.height / 2)))
        had, has = (np.convolve(each.sum(axis=0), letter) for each in (before.marked, kept))
        matters = had > 0.3 * had.max()
        return bool(matters.any() and (has[matters] > 0.65 * had[matters]).all())
