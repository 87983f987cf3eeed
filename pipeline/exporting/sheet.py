"""A contact sheet, of the hits' thumbnails."""

import io
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont, ImageOps

from pipeline.errors import InputError, NotFoundError
from pipeline.exporting.sources import Sources
from pipeline.exporting.stopping import Check
from pipeline.exporting.thumbnails import thumbnail
from pipeline.search.results import Hit

MOST_SHOTS = 1000
COLUMNS = 5
WIDTH, HEIGHT, GAP, LINE = 256, 160, 12, 17
FONT = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")  # Pillow's own is only Latin


def sheet_bytes(sources: Sources, hits: Sequence[Hit], as_png: bool, check: Check) -> bytes:
    if len(hits) > MOST_SHOTS:
        raise InputError(f"A contact sheet holds {MOST_SHOTS:,} shots at most, not {len(hits):,}.")
    across, down = WIDTH + GAP, HEIGHT + 2 * LINE + GAP + 4
    columns, rows = min(COLUMNS, len(hits)), -(-len(hits) // COLUMNS)
    sheet = Image.new("RGB", (GAP + columns * across, GAP + rows * down), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.truetype(FONT, 13)
    for number, hit in enumerate(hits):
        x, y = GAP + number % COLUMNS * across, GAP + number // COLUMNS * down
        sheet.paste(_picture(sources, hit, check), (x, y))
        lines = (_fitted(f"{number + 1}. ", hit.shot, font), hit.span)
        for line, (text, colour) in enumerate(zip(lines, ("black", "dimgray"), strict=True)):
            draw.text((x, y + HEIGHT + 4 + line * LINE), text, colour, font)
    sheet.save(content := io.BytesIO(), "PNG" if as_png else "JPEG", quality=90)
    return content.getvalue()


def _picture(sources: Sources, hit: Hit, check: Check) -> Image.Image:
    with suppress(NotFoundError):
        picture = Image.open(io.BytesIO(thumbnail(sources, hit, None, check)))
        return ImageOps.pad(picture, (WIDTH, HEIGHT), color="black")
    return Image.new("RGB", (WIDTH, HEIGHT), "lightgray")


def _fitted(label: str, shot: str, font: ImageFont.FreeTypeFont) -> str:
    """A long id keeps its end, which tells it from its neighbours."""
    text = "".join(c if c.isprintable() else " " for c in shot)[-WIDTH:]
    while font.getlength(label + text) > WIDTH:
        text = f"…{text[2:]}"
    return label + text
