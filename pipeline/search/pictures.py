"""Read a user's picture as the backbones see a frame."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from extractors.backbones.catalogue import SIDE
from extractors.frames import Picture
from pipeline.errors import InputError

MOST_BYTES = 64_000_000
MOST_PIXELS = 80_000_000  # a 61-megapixel camera's fit, and Pillow's own warning starts above
# Pillow reads others too, some by running another program.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF")


def read_picture(given: Path | bytes) -> Picture:
    name = "The picture" if isinstance(given, bytes) else str(given)
    if not isinstance(given, bytes):
        with given.open("rb") as file:
            given = file.read(MOST_BYTES + 1)
    if len(given) > MOST_BYTES:
        raise InputError(f"{name} is larger than the limit of {MOST_BYTES // 10**6} MB.")
    try:
        with Image.open(io.BytesIO(given), formats=FORMATS) as image:
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            return np.array(_as_shown(image).resize((SIDE, SIDE), Image.Resampling.BILINEAR))
    except Image.DecompressionBombError:
        raise InputError(f"{name} has more than the limit of {MOST_PIXELS:,} pixels.") from None
    except UnidentifiedImageError:
        raise InputError(f"{name} is in none of the formats {', '.join(FORMATS)}.") from None
    except Exception as error:  # each format has errors of its own
        raise InputError(f"{name} is damaged: {error}.") from error


def _as_shown(image: Image.Image) -> Image.Image:
    """Upright, in RGB, and on white where it is transparent."""
    image.draft(None, (4 * SIDE, 4 * SIDE))  # a large JPEG decodes faster at a part of its size
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
