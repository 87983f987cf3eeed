"""One video's trip through a decoder: network inputs, thumbnails and shot spans."""

import io
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from extractors import limits
from extractors.backbones.catalogue import SIDE, Backbone
from extractors.frames import Frame, Picture, Reader, Span
from extractors.sampling import CLIP_FRAMES
from extractors.shots import Detector, Sample, ShotFinder, Unit, first_rows, sample_given
from extractors.spool import Spool

THUMBNAIL_SIDE = 256
# A shot's thumbnail is its second sample if it has one: the first is often still fading in.
THUMBNAIL_POSITION = 1
# Finding shots holds half a second of whole frames, so of a faster video some are passed over.
SHORTEST_FRAME_SECONDS = 1 / 300

Pixels = Picture | Tensor  # the second on a GPU


@dataclass(frozen=True)
class Job:
    path: Path
    shots: Sequence[Span] | Literal["detect", "whole"]
    skip: Mapping[str, Container[int]] = field(default_factory=dict)  # shots, by backbone


class Input(NamedTuple):
    """A picture or a clip, and the row that its features take in its video's output."""

    unit: Unit
    shot: int
    row: int
    pixels: Pixels


class Rows(NamedTuple):
    lengths: list[int]  # of each shot
    blocks: Iterator[NDArray]


def _rows(spool: Spool, places: list[tuple[int, int]]) -> Rows:
    blocks = (block for place in places for block in spool.read(*place))
    return Rows([stop - start for start, stop in places], blocks)


class Output:
    """All that one video gave. Its features and thumbnails lie in temporary files until closed."""

    def __init__(self, job: Job, backbones: Sequence[Backbone], scratch: Path | None) -> None:
        self._skip = job.skip
        self.spans: Sequence[Span] = ()
        self.damage: str | None = None
        self.decoded_by = ""
        self.spools = {each.name: Spool(each.dim, np.float16, scratch) for each in backbones}
        self._repeats: dict[Unit, dict[int, int]] = {"frame": {}, "clip": {}}
        self._jpegs = Spool(1, np.uint8, scratch)
        self._jpeg_rows: dict[int, tuple[int, int]] = {}

    def wants(self, backbone: Backbone, shot: int) -> bool:
        return shot not in self._skip.get(backbone.name, ())

    def features(self, backbone: Backbone, shots: Iterable[int]) -> Rows:
        spool = self.spools[backbone.name]
        for row, last in self._repeats[backbone.unit].items():
            spool.repeat(row, last - row)
        offsets = first_rows(self.spans, backbone.unit)
        return _rows(spool, [(offsets[s], offsets[s + 1]) for s in shots])

    def repeat(self, unit: Unit, row: int, last: int) -> None:
        """The rows after `row`, up to `last`, have its features."""
        self._repeats[unit][row] = last

    def thumbnails(self, shots: Iterable[int]) -> Rows:
        """A row is a byte of a JPEG."""
        return _rows(self._jpegs, [self._jpeg_rows[shot] for shot in shots])

    def set_thumbnail(self, shot: int, picture: Pixels, aspect: float) -> None:
        width, height = (
            max(1, round(THUMBNAIL_SIDE * min(1, ratio))) for ratio in (aspect, 1 / aspect)
        )
        jpeg = io.BytesIO()
        pixels = picture.cpu().numpy() if isinstance(picture, Tensor) else picture
        Image.fromarray(pixels).resize((width, height)).save(jpeg, "JPEG", quality=75)
        start = self._jpegs.rows
        self._jpegs.write(start, np.frombuffer(jpeg.getvalue(), np.uint8))
        self._jpeg_rows[shot] = start, self._jpegs.rows

    def close(self) -> None:
        for spool in (*self.spools.values(), self._jpegs):
            spool.close()


class VideoPass:
    """Iterating yields the networks' inputs, and fills in the rest of `output`."""

    def __init__(
        self, job: Job, reader: Reader, output: Output, reached: Callable[[float], None]
    ) -> None:
        self._job, self._reader, self._output, self._reached = job, reader, output, reached
        self._end = 0.0

    def inputs(self, units: Collection[Unit]) -> Iterator[Input]:
        shots = self._job.shots
        if isinstance(shots, str):
            finder = ShotFinder(_detector(shots))
            if "clip" not in units:
                self._output.spans = finder.spans
                yield from self._pictures(finder.sample(self._frames()), units, None)
                return
            # Clip windows depend on a shot's whole length, so the shots take a pass of their own.
            deque(finder.sample(self._frames(report=False)), maxlen=0)
            shots = finder.spans
        self._output.spans = shots
        frames = self._frames()
        yield from self._pictures(sample_given(frames, shots, {"frame", *units}), units, shots)
        deque(frames, maxlen=0)  # damage shows only at the end
        if late := sum(span.start >= self._end for span in shots):
            note = f"ends at {self._end:.1f} s, so its last frame stands in for {late} of its shots"
            self._output.damage = "; ".join(filter(None, [self._output.damage, note]))

    def _frames(self, report: bool = True) -> Iterator[Frame]:
        due = 0.0
        for frame in self._reader:
            self._end = frame.time + frame.duration
            limits.check_seconds(self._end)
            self._reached(self._end if report else 0.0)  # also the caller's chance to stop us
            if frame.time >= due:
                due = frame.time + SHORTEST_FRAME_SECONDS
                yield frame
        self._output.damage = self._reader.damage
        self._output.decoded_by = self._reader.decoded_by

    def _pictures(
        self,
        samples: Iterable[tuple[Sample, Frame]],
        units: Collection[Unit],
        spans: Sequence[Span] | None,
    ) -> Iterator[Input]:
        """Given shots may overlap, so their rows are placed; found shots come in row order."""
        offsets = {unit: first_rows(spans, unit) for unit in units} if spans else {}
        clips: dict[int, list[Pixels]] = defaultdict(list)
        rendered: Frame | None = None
        shown: dict[tuple[Unit, int], int] = {}  # the first row that is just `rendered`
        cover: tuple[int, Pixels, float] | None = None  # a thumbnail, unless one replaces it

        def is_repeat(unit: Unit, shot: int, row: int) -> bool:
            """A picture may be held for hours, and the networks need to see it only once."""
            first = shown.setdefault((unit, shot), row)
            if first != row:
                self._output.repeat(unit, first, row)
            return first != row

        for count, ((unit, shot, position), frame) in enumerate(samples):
            if frame is not rendered:
                rendered, picture = frame, (frame.render_on_gpu or frame.render)(SIDE, SIDE)
                shown.clear()
            if unit == "clip":
                clips[shot].append(picture)
                if len(clips[shot]) == CLIP_FRAMES:
                    row = offsets[unit][shot] + position // CLIP_FRAMES
                    clip = clips.pop(shot)
                    if clip[0] is not picture or not is_repeat(unit, shot, row):
                        yield Input(unit, shot, row, _stack(clip))
                continue
            if position <= THUMBNAIL_POSITION:
                if cover and cover[0] != shot:
                    self._output.set_thumbnail(*cover)
                cover = shot, picture, frame.aspect
            if unit in units:
                row = offsets[unit][shot] + position if offsets else count
                if not is_repeat(unit, shot, row):
                    yield Input(unit, shot, row, picture)
        if cover:
            self._output.set_thumbnail(*cover)


def _stack(pictures: list[Any]) -> Pixels:
    return torch.stack(pictures) if isinstance(pictures[0], Tensor) else np.stack(pictures)


def _detector(shots: str) -> Detector | None:
    if shots == "whole":
        return None
    from extractors.detection import CutDetector  # brings OpenCV, which given shots do not need

    return CutDetector()
