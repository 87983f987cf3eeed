"""What detection keeps of each frame, so that it can wait for later ones without holding any."""

import itertools
import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from shotseek.extractors.bars import Bars
from shotseek.extractors.frames import Frame, Picture
from shotseek.extractors.framing import Framing
from shotseek.extractors.looks import SMALL, Look, look_at

LOOK_SECONDS = 0.25  # under the shortest shot, so that every shot has a look
COARSER = 4


@dataclass(eq=False)
class Glance:
    time: float
    end: float
    grey: Picture  # SMALL
    coarse: Picture  # a quarter as wide, in colour
    look: Look | None
    is_cut: bool = False  # the picture is a new one
    is_blended: bool = False
    is_gap: bool = False  # black between two scenes


def glances(frames: Iterable[Frame], framings: Collection[Framing] = ()) -> Iterator[Glance]:
    bars = Bars()
    for frame, following in itertools.pairwise(itertools.chain(frames, [None])):
        assert frame is not None
        end = following.time if following else frame.time + frame.duration
        small, look = frame.render(*SMALL), None
        if (ticks := _ticks(end) - _ticks(frame.time)) or not following:
            seconds = ticks * LOOK_SECONDS or frame.duration
            look = look_at(frame, small, bars, framings, seconds)
        image = Image.fromarray(small)
        grey, coarse = np.asarray(image.convert("L")), np.asarray(image.reduce(COARSER))
        yield Glance(frame.time, end, grey, coarse, look)


def _ticks(time: float) -> int:
    return math.floor(time / LOOK_SECONDS + 0.5)
