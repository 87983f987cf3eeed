"""Full sampling: every sample goes through the networks, unless the picture has stood still."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from shotseek.extractors.backbones.catalogue import USUAL_FRAMING
from shotseek.extractors.frames import Frame, Pixels
from shotseek.extractors.framing import Framing, Squares
from shotseek.extractors.output import Input, Output
from shotseek.extractors.sampling import CLIP_FRAMES
from shotseek.extractors.shots import Sample, Unit

# A picture is the same as another if no block of so many pixels a side differs by more levels.
BLOCK, SAME_LEVELS = 8, 4


class FullRate:
    def __init__(self, output: Output) -> None:
        self._output = output
        self._frame: Frame | None = None
        self._squares: dict[Framing, Pixels] = {}  # of that frame
        self._blocks: NDArray | None = None  # of the picture that last changed
        self._clips: dict[int, list[Squares]] = defaultdict(list)
        self._unchanged: dict[int, int] = defaultdict(int)  # a shot's clip frames since then
        self._shown: dict[tuple[Unit, int], int] = {}  # the row that is just that picture

    def _squares_of(self, frame: Frame, unit: Unit) -> Squares:
        if frame is not self._frame:
            # Change is judged in one framing, so that features do not depend on who else looks.
            self._frame, self._squares = frame, {USUAL_FRAMING: USUAL_FRAMING.of(frame)}
            if self._has_changed(self._squares[USUAL_FRAMING]):
                self._shown.clear()
                self._unchanged.clear()
        framings = self._output.framings[unit]
        self._squares |= {each: each.of(frame) for each in framings - self._squares.keys()}
        return {each: self._squares[each] for each in framings}

    def _has_changed(self, picture: Pixels) -> bool:
        if not isinstance(picture, np.ndarray):  # a GPU computes sooner than it compares
            return True
        blocks = np.asarray(Image.fromarray(picture).reduce(BLOCK), np.int16)
        if self._blocks is not None and np.abs(blocks - self._blocks).max() <= SAME_LEVELS:
            return False
        self._blocks = blocks
        return True

    def add(self, sample: Sample, frame: Frame) -> Iterator[Input]:
        unit, shot, pictures = sample.unit, sample.shot, [self._squares_of(frame, sample.unit)]
        if unit == "clip":
            self._clips[shot] += pictures
            self._unchanged[shot] += 1
            if len(self._clips[shot]) < CLIP_FRAMES:
                return
            pictures = self._clips.pop(shot)
        if (row := self._shown.get((unit, shot))) is None:
            squares = pictures[0]
            if unit == "clip":
                squares = {each: _stack([one[each] for one in pictures]) for each in squares}
            yield (item := self._output.new_input(unit, shot, squares))
            row = item.row
            if unit == "frame" or self._unchanged[shot] >= CLIP_FRAMES:
                self._shown[unit, shot] = row
        self._output.add_samples(unit, shot, [row])


def _stack(pictures: list[Any]) -> Pixels:
    if isinstance(pictures[0], np.ndarray):
        return np.stack(pictures)
    import torch

    return torch.stack(pictures)
