"""How a frame becomes the square that a network takes."""

from collections.abc import Mapping
from typing import NamedTuple

from shotseek.extractors.frames import Frame, Pixels

Margins = tuple[float, float]  # of the height, and of the width, that each of two bars takes
NO_MARGINS: Margins = 0.0, 0.0
MOST_ASPECT = 8  # a longer strip is squeezed to this before its middle is cut out


class Framing(NamedTuple):
    side: int
    crop: bool = False  # keep the picture's shape and cut off its ends, rather than squash it

    def scaled_size(self, aspect: float) -> tuple[int, int]:
        """The width and height of the whole picture, whose middle is then the square."""
        aspect = min(max(aspect, 1 / MOST_ASPECT), MOST_ASPECT) if self.crop else 1
        return round(self.side * max(1, aspect)), round(self.side * max(1, 1 / aspect))

    def middle(self, picture: Pixels) -> Pixels:
        top, left = ((length - self.side) // 2 for length in picture.shape[:2])
        return picture[top : top + self.side, left : left + self.side]

    def of(self, frame: Frame, margins: Margins = NO_MARGINS) -> Pixels:
        return self.middle(inside(frame, margins, *self.scaled_size(inner_aspect(frame, margins))))


Squares = Mapping[Framing, Pixels]  # one frame or clip, as each of a run's backbones sees it


def inner_aspect(frame: Frame, margins: Margins) -> float:
    above, beside = margins
    return frame.aspect * (1 - 2 * beside) / (1 - 2 * above)


def inside(frame: Frame, margins: Margins, width: int, height: int) -> Pixels:
    """The picture within the bars, at this size."""
    above, beside = margins
    top, left = round(height * above / (1 - 2 * above)), round(width * beside / (1 - 2 * beside))
    return frame.pixels(width + 2 * left, height + 2 * top)[top : top + height, left : left + width]
