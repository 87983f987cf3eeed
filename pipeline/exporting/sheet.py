"""A contact sheet, of the hits' thumbnails."""

import io
from contextlib import suppress
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont, ImageOps

from shotseek.pipeline.common.errors import InputError, NotFoundError
from shotseek.pipeline.common.results import Hit
from shotseek.pipeline.exporting.selection import Selection
from shotseek.pipeline.exporting.stopping import Check
from shotseek.pipeline.exporting.thumbnails import thumbnail
from shotseek.pipeline.exporting.video_files import VideoFiles

MOST_SHOTS = 1000
COLUMNS = 5
WIDTH, HEIGHT, GAP, LINE = 256, 160, 12, 17
FONT = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")  # Pillow's own is only Latin


def write_sheet(selection: Selection) -> bytes:
    hits, as_png = selection.picks, selection.out.suffix.lower() == ".png"
    if len(hits) > MOST_SHOTS:
        raise InputError(f"A contact sheet holds {MOST_SHOTS:,} shots at most, not {len(hits):,}.")
    across, down = WIDTH + GAP, HEIGHT + 2 * LINE + GAP + 4
    columns, rows = min(COLUMNS, len(hits)), -(-len(hits) // COLUMNS)
    sheet = Image.new("RGB", (GAP + columns * across, GAP + rows * down), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.truetype(FONT, 13)
    for number, hit in enumerate(hits):
        x, y = GAP + number % COLUMNS * across, GAP + number // COLUMNS * down
        sheet.paste(_picture(selection.video_files, hit, selection.check), (x, y))
        lines = (_fitted(f"{number + 1}. ", hit.shot, font), hit.span)
        for line, (text, colour) in enumerate(zip(lines, ("black", "dimgray"), strict=True)):
            draw.text((x, y + HEIGHT + 4 + line * LINE), text, colour, font)
    sheet.save(content := io.BytesIO(), "PNG" if as_png else "JPEG", quality=90)
    return content.getvalue()


def _picture(video_files: VideoFiles, hit: Hit, check: Check) -> Image.Image:
    with suppress(NotFoundError):
        picture = Image.open(io.BytesIO(thumbnail(video_files, hit, None, check)))
        return ImageOps.pad(picture, (WIDTH, HEIGHT), color="black")
    return Image.new("RGB", (WIDTH, HEIGHT), "lightgray")


def _fitted(label: str, shot: str, font: ImageFont.FreeTypeFont) -> str:
    """A long id keeps its end, which tells it from its neighbours."""
    text = "".join(c if c.isprintable() else " " for c in shot)[-WIDTH:]
    while font.getlength(label + text) > WIDTH:
        text = f"…{text[2:]}"
    return label + text
