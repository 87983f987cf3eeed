"""Read a user's picture, upright and in its true shape. Each backbone then frames it its way."""

import io
import math
from pathlib import Path
from threading import Lock

import numpy as np
from pi_heif import register_heif_opener
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from shotseek.extractors.frames import Picture
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.formats.contents import named_content

MOST_BYTES = 64_000_000
MOST_PIXELS = 80_000_000  # a 61-megapixel camera's fit, and Pillow's own warning starts above
# These decoders hold several copies of a picture. A phone's 48 megapixels fit.
MOST_PIXELS_OF = {"HEIF": 50_000_000, "WEBP": 25_000_000, "AVIF": 25_000_000}
MOST_SIDE = 65_535  # as JPEG's; each row takes memory of its own
# Pillow reads others too, some by running another program.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF", "HEIF")
AMPLE_SIDE = 1024  # scaling from this for a network gives what scaling from the full size would
STRIP_ROWS = 32
ORIENTATION = ExifTags.Base.Orientation

register_heif_opener()  # an iPhone's HEIC
_DECODING = Lock()  # one large picture in memory at a time


def read_picture(given: Path | bytes) -> Picture:
    name, given = named_content(given, "The picture", MOST_BYTES)
    most = MOST_PIXELS
    try:
        with _DECODING, Image.open(io.BytesIO(given), formats=FORMATS) as image:
            most = MOST_PIXELS_OF.get(image.format or "", MOST_PIXELS)
            if image.width * image.height > most or max(image.size) > MOST_SIDE:
                raise Image.DecompressionBombError
            return np.array(_as_shown(image))
    except Image.DecompressionBombError:
        raise InputError(
            f"{name} has more than the limit of {most:,} pixels, or {MOST_SIDE:,} on a side."
        ) from None
    except UnidentifiedImageError:
        raise InputError(f"{name} is in none of the formats {', '.join(FORMATS)}.") from None
    except Exception as error:  # each format has errors of its own
        raise InputError(f"{name} is damaged: {error}.") from error


def _as_shown(image: Image.Image) -> Image.Image:
    """Upright, and at most `AMPLE_SIDE` long. Only the decoded picture is held at its full size."""
    image.draft(None, (AMPLE_SIDE, AMPLE_SIDE))  # a large JPEG decodes faster at a part of its size
    image.load()  # which turns a TIFF
    width, height = image.size
    across, down = max(width // AMPLE_SIDE, 1), max(height // AMPLE_SIDE, 1)
    reduced = Image.new("RGB", (math.ceil(width / across), math.ceil(height / down)))
    for top in range(0, height, rows := STRIP_ROWS * down):
        strip = image.crop((0, top, width, min(top + rows, height)))
        reduced.paste(_in_rgb(strip).reduce((across, down)), (0, top // down))
    whole = (0, 0, width / across, height / down)  # the last row and column may stand for less
    scale = min(1, AMPLE_SIDE / max(width, height))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    small = reduced.resize(size, Image.Resampling.LANCZOS, whole)
    small.getexif()[ORIENTATION] = image.getexif().get(ORIENTATION, 1)
    return ImageOps.exif_transpose(small)


def _in_rgb(image: Image.Image) -> Image.Image:
    """On white where it is transparent."""
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
