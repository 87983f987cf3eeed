"""A frame's file and timecode, written on the frame."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from shotseek.pipeline.exporting.markup import as_text

FONT = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSansMono.ttf")
BLACK, WHITE, NO_COLOUR = 16, 235, 128
TIMECODE_LETTERS = len("  00:00:00:000")


class Caption:
    """White on a black bar along the bottom: the name on the left, the timecode on the right."""

    def __init__(self, name: str, width: int, height: int) -> None:
        size = max(9, min(height // 28, width // 30))
        self._font, self._margin = ImageFont.truetype(FONT, size), size // 2
        self._bar = Image.new("L", (width, min(height, size * 3 // 4 * 2)), BLACK)
        room = max(1, int((width - size) / self._font.getlength("0")) - TIMECODE_LETTERS)
        name = "".join(each if each.isprintable() else " " for each in as_text(name))
        if len(name) > room:  # its end tells it from its neighbours
            name = f"…{name[len(name) - room + 1 :]}"
        self._write(self._bar, self._margin, name, "lm")

    def _write(self, bar: Image.Image, x: int, text: str, anchor: str) -> None:
        ImageDraw.Draw(bar).text((x, bar.height / 2), text, WHITE, self._font, anchor)

    def draw(self, planes: Sequence[NDArray], timecode: str) -> None:
        bar, (luma, *chroma) = self._bar.copy(), planes
        self._write(bar, bar.width - self._margin, timecode, "rm")
        luma[-bar.height :] = np.asarray(bar)
        for plane in chroma:
            plane[-bar.height // 2 :] = NO_COLOUR
