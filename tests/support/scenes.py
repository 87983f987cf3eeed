"""Videos of photographs that move, and what detection makes of them."""

import io
from dataclasses import replace
from functools import cache
from importlib.resources import files

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from shotseek.extractors.decoders.pyav import PyAVReader
from shotseek.extractors.output import Output
from shotseek.extractors.video import Job, VideoPass
from tests.support.probes import PROBES
from tests.support.videos import write_video

SIZE = 160, 120
MAGENTA = 255, 0, 255  # in none of the photographs


@cache
def _photograph(name):
    with (files("skimage") / "data" / f"{name}.png").open("rb") as file:
        return ImageOps.fit(Image.open(file).convert("RGB"), (240, 180))


def scene(name, frames, pace=0.3):
    """A camera that swings over a photograph, by about `pace` pixels a frame."""
    swings = 40 + 40 * np.sin(np.arange(frames) * pace / 40)
    boxes = ((x, 30, x + SIZE[0], 30 + SIZE[1]) for x in swings)
    return np.array([_photograph(name).resize(SIZE, box=box) for box in boxes])


def written(text, frames):
    slide = Image.new("RGB", SIZE, "white")
    ImageDraw.Draw(slide).text((15, 15), text, "black", ImageFont.load_default(16))
    return np.array([slide] * frames)


def blended(first, second, frames):
    shares = np.linspace(0, 1, frames + 2)[1:-1, None, None, None]
    mix = (1 - shares) * first[-frames:] + shares * second[:frames]
    return np.concatenate([first[:-frames], mix.astype(np.uint8), second[frames:]])


def with_visitor(pictures, frames, side=24, moving=False):
    for step, at in enumerate(frames):
        left = step * (SIZE[0] - side) // len(frames) if moving else 90
        pictures[at, 60 : 60 + side, left : left + side] = MAGENTA
    return pictures


def shows_visitor(picture):
    return (np.abs(np.asarray(picture, int) - MAGENTA).max(axis=-1) < 60).mean() > 0.005


def save(path, *parts, rate=25, crf=20):
    pictures = np.concatenate(parts)
    size, quick = pictures.shape[2:0:-1], {"preset": "ultrafast", "crf": str(crf)}
    return write_video(
        path, len(pictures), rate=rate, size=size, options=quick, paint=lambda at, *_: pictures[at]
    )


class Seen:
    """What one pass makes of a video, with no network."""

    def __init__(self, path, shots="detect", view="key frame"):
        backbone = replace(
            PROBES["numbers" if view == "clip" else "number"], adaptive=view == "key frame"
        )
        self._output = output = Output([backbone], {}, None)
        video = VideoPass(Job(path, shots), PyAVReader(path), output, lambda _: None)
        self.inputs = [each.squares[backbone.framing] for each in video.inputs()]
        self.spans = [(round(start, 2), round(end, 2)) for start, end in output.spans]
        self.starts = [start for start, _ in self.spans]

    def thumbnail(self, shot):
        return Image.open(io.BytesIO(np.concatenate([*self._output.thumbnails([shot]).blocks])))
