"""PaddleOCR's two networks: one finds lines of text, and the other spells a line."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from shotseek.extractors.frames import Picture
from shotseek.extractors.text.ocr.boxes import Box, joined_in_rows

STRIDE = 32  # the detector's pictures are multiples of it
# These three are the values that RapidOCR runs the detector with.
TEXT_PIXEL, TEXT_BOX, UNCLIP = 0.3, 0.5, 1.6
LINE_HEIGHT, LONGEST_LINE = 48, 3200  # pixels that the recogniser takes
LIKELY_SPACE = 0.2


class Spelling(NamedTuple):
    text: str
    confidence: float  # the mean over its characters
    weakest: float  # that of its least sure character


class Networks:
    def __init__(self, detector: Path, recogniser: Path, threads: int) -> None:
        cv2.setNumThreads(1)  # its share of the work is too small to spread
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.enable_mem_pattern = False  # it would keep a plan for every shape of input
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._detector, self._recogniser = (
            onnxruntime.InferenceSession(str(file), options, providers=["CPUExecutionProvider"])
            for file in (detector, recogniser)
        )
        known = self._recogniser.get_modelmeta().custom_metadata_map["character"]
        self._characters = ["", *known.splitlines(), " "]  # the first is CTC's blank
        self.searches = self.pixels_searched = self.lines_spelt = 0

    def find(self, picture: Picture, zoom: int, top: int, bottom: int) -> list[Box]:
        """The lines between two rows. Rows and boxes are in pixels of the picture over `zoom`."""
        band = picture[top * zoom : bottom * zoom]
        height, width = band.shape[:2]
        padded = np.pad(band, ((0, -height % STRIDE), (0, -width % STRIDE), (0, 0)), "edge")
        self.searches += 1
        self.pixels_searched += height * width
        chances = _run(self._detector, padded)[0, :height, :width]
        marked = cv2.dilate((chances > TEXT_PIXEL).astype(np.uint8), np.ones((2, 2), np.uint8))
        boxes = []
        for outline in cv2.findContours(marked, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            left, upper, across, down = cv2.boundingRect(outline)
            area = np.s_[upper : upper + down, left : left + across]
            if min(across, down) >= 3 and chances[area][marked[area] > 0].mean() >= TEXT_BOX:
                boxes.append(_box_around(outline, zoom, top))
        return joined_in_rows(box for box in boxes if min(box.width, box.height) >= 3)

    def spell(self, picture: Picture, zoom: int, box: Box) -> Spelling:
        self.lines_spelt += 1
        chances = _run(self._recogniser, _cut_out(picture, zoom, box))
        best = chances.argmax(axis=1)
        # Between two words the blank may narrowly beat the space, which would glue them.
        best[(best == 0) & (chances[:, -1] > LIKELY_SPACE)] = len(self._characters) - 1
        runs = np.flatnonzero(np.diff(best, prepend=-1))
        peaks = np.maximum.reduceat(chances[np.arange(len(best)), best], runs)
        characters = [self._characters[index] for index in best[runs]]
        sure = [float(peak) for peak, each in zip(peaks, characters, strict=True) if each.isalnum()]
        if not sure:
            return Spelling("", 0.0, 0.0)
        return Spelling(" ".join("".join(characters).split()), sum(sure) / len(sure), min(sure))


def _run(network: onnxruntime.InferenceSession, picture: NDArray) -> NDArray[np.float32]:
    blue_first = picture[:, :, ::-1].transpose(2, 0, 1)[None]
    scaled = np.ascontiguousarray(blue_first, np.float32) / 127.5 - 1
    return network.run(None, {network.get_inputs()[0].name: scaled})[0][0]


def _box_around(outline: NDArray, zoom: int, top: int) -> Box:
    (x, y), (width, height), degrees = cv2.minAreaRect(outline)
    quarters = round(degrees / 90)
    width, height = (height, width) if quarters % 2 else (width, height)
    angle = math.radians(degrees - 90 * quarters)
    if abs(math.sin(angle)) * max(width, height) < 0.3 * min(width, height):
        angle = 0.0
    # The detector marks a line's core alone.
    margin = UNCLIP * width * height / max(width + height, 1)
    return Box(x / zoom, y / zoom + top, (width + margin) / zoom, (height + margin) / zoom, angle)


def _cut_out(picture: Picture, zoom: int, box: Box) -> NDArray:
    """The line, level and at the recogniser's height."""
    width, height = round(box.width * zoom), round(box.height * zoom)
    turn: NDArray = cv2.getRotationMatrix2D(
        (box.x * zoom, box.y * zoom), math.degrees(box.angle), 1
    )
    turn[:, 2] += width / 2 - box.x * zoom, height / 2 - box.y * zoom
    line = cv2.warpAffine(picture, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)
    if height > 2 * width:  # written downwards, as Chinese and Japanese may be
        line, width, height = cv2.rotate(line, cv2.ROTATE_90_COUNTERCLOCKWISE), height, width
    size = min(max(round(width * LINE_HEIGHT / height), 16), LONGEST_LINE), LINE_HEIGHT
    scaling = cv2.INTER_AREA if height > LINE_HEIGHT else cv2.INTER_CUBIC
    return cv2.resize(line, size, interpolation=scaling)
