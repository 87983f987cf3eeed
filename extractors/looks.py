"""A frame that may go through a network, and cheap measures of how two such frames differ."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from shotseek.extractors.bars import Bars
from shotseek.extractors.frames import Frame, Picture, Pixels
from shotseek.extractors.framing import Framing, Squares
from shotseek.extractors.thumbnails import thumbnail_of

SMALL = 160, 96  # width and height of the picture that detection reads
CELLS = 64, 40
# A cell has changed if it differs by this share of the picture's contrast, within these levels.
CONTRAST_SHARE, LEAST_LEVELS, MOST_LEVELS = 0.3, 4, 18
NOISE_MARGIN = 5
MOST_GAIN = 2
STILL_SHARE = 0.004  # of the cells: less change than this is none
COLOUR_STEPS = 5


@dataclass(eq=False)
class Look:
    time: float
    seconds: float  # of the video that it stands for
    squares: Squares  # for the networks; like the thumbnail, they have no bars
    thumbnail: Pixels
    cells: NDArray[np.float32]  # RGB x rows x columns
    is_blended: bool = False  # it is in a dissolve or a fade

    @cached_property
    def contrast(self) -> float:
        return float(self.cells.std(axis=(1, 2)).mean())

    @cached_property
    def light(self) -> NDArray[np.float32]:
        """Of a spread of the cells. The offset keeps ratios of dark ones steady."""
        return self.cells[:, ::3, ::3].mean(axis=0).ravel() + 8


def look_at(
    frame: Frame, small: Picture, bars: Bars, framings: Iterable[Framing], seconds: float
) -> Look:
    above, beside = margins = bars.shares(small)
    width, height = SMALL
    box = beside * width, above * height, (1 - beside) * width, (1 - above) * height
    cells = np.asarray(Image.fromarray(small).resize(CELLS, Image.Resampling.BOX, box))
    return Look(
        frame.time,
        seconds,
        {framing: framing.of(frame, margins) for framing in framings},
        thumbnail_of(frame, margins),
        cells.transpose(2, 0, 1).astype(np.float32, order="C"),
    )


class Change:
    """From one look to another. Noise, flicker and a camera's change of exposure are none."""

    def __init__(self, first: Look, second: Look) -> None:
        gain = min(max(_median(first.light / second.light), 1 / MOST_GAIN), MOST_GAIN)
        self._first, self._second = first.cells, (second.cells + 8) * np.float32(gain) - 8
        difference = np.abs(self._first - self._second).max(axis=0)
        contrast = max(first.contrast, second.contrast)
        levels = max(CONTRAST_SHARE * contrast, NOISE_MARGIN * _median(difference[::3, ::3]))
        self.cells = difference > min(max(levels, LEAST_LEVELS), MOST_LEVELS)

    @property
    def share(self) -> float:
        return np.count_nonzero(self.cells) / self.cells.size

    @property
    def new_share(self) -> float:
        """Of the cells, those whose colours did not merely move."""
        first, second = (_colours(each[:, self.cells]) for each in (self._first, self._second))
        return float(np.abs(first - second).sum() / 2 / self.cells.size)


def _median(values: NDArray) -> float:
    return float(np.partition(values, values.size // 2, axis=None)[values.size // 2])


def _colours(cells: NDArray) -> NDArray:
    """How many lie in each part of the colour cube."""
    red, green, blue = cells.clip(0, 255).astype(np.intp) * COLOUR_STEPS // 256
    parts = (red * COLOUR_STEPS + green) * COLOUR_STEPS + blue
    return np.bincount(parts, minlength=COLOUR_STEPS**3)
