"""A shot's thumbnail: the picture in its true shape, as a JPEG."""

import io

import numpy as np
from PIL import Image

from shotseek.extractors.frames import Frame, Pixels
from shotseek.extractors.framing import NO_MARGINS, Margins, inner_aspect, inside

# The longer side is the video's own, within these. The second fills a card on a 2x screen.
LEAST_SIDE, MOST_SIDE = 256, 512
QUALITY = 65


def thumbnail_size(frame: Frame, margins: Margins = NO_MARGINS) -> tuple[int, int]:
    aspect = inner_aspect(frame, margins)
    own = frame.lines * (1 - 2 * margins[0]) * max(1, aspect)
    side = min(max(own, LEAST_SIDE), MOST_SIDE)
    return max(1, round(side * min(1, aspect))), max(1, round(side * min(1, 1 / aspect)))


def thumbnail_of(frame: Frame, margins: Margins = NO_MARGINS) -> Pixels:
    return inside(frame, margins, *thumbnail_size(frame, margins))


def as_jpeg(picture: Pixels) -> bytes:
    pixels = picture if isinstance(picture, np.ndarray) else picture.cpu().numpy()
    Image.fromarray(pixels).save(jpeg := io.BytesIO(), "JPEG", quality=QUALITY, optimize=True)
    return jpeg.getvalue()
