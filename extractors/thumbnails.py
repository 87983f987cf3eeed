"""A shot's thumbnail: the picture in its true shape, as a JPEG."""

import io

import numpy as np
from PIL import Image

from shotseek.extractors.frames import Frame, Pixels
from shotseek.extractors.framing import NO_MARGINS, Margins, inner_aspect, inside

LONGER_SIDE = 256
QUALITY = 75


def thumbnail_of(frame: Frame, margins: Margins = NO_MARGINS) -> Pixels:
    aspect = inner_aspect(frame, margins)
    width, height = (max(1, round(LONGER_SIDE * min(1, ratio))) for ratio in (aspect, 1 / aspect))
    return inside(frame, margins, width, height)


def as_jpeg(picture: Pixels) -> bytes:
    pixels = picture if isinstance(picture, np.ndarray) else picture.cpu().numpy()
    Image.fromarray(pixels).save(jpeg := io.BytesIO(), "JPEG", quality=QUALITY)
    return jpeg.getvalue()
