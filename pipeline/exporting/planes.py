"""Frames as an encoder takes them. Ordinary video passes unchanged, and never through RGB."""

from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter
from numpy.typing import NDArray

from shotseek.extractors.decoders import hdr
from shotseek.extractors.decoders.pyav import PyAVReader
from shotseek.extractors.decoders.rendering import (
    Renderer,
    colour_matrix,
    is_on_its_side,
    is_tagged,
    mirrored_axes,
)
from shotseek.extractors.errors import DecodeError

BT601_TAGS = (5, 6)  # two AVColorSpace values for one matrix
SCALING = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INP


def is_bt601(frame: av.VideoFrame) -> bool:
    return colour_matrix(frame, is_wide_gamut=False) in BT601_TAGS


def split_planes(picture: NDArray[np.uint8], width: int, height: int) -> list[NDArray[np.uint8]]:
    """Views of the three planes in what a `PlaneRenderer` gives."""
    luma, chroma = np.split(picture.reshape(-1), [width * height])
    return [luma.reshape(height, width), *chroma.reshape(2, height // 2, width // 2)]


class PlaneRenderer(Renderer):
    """Gives the bytes of limited-range YUV 4:2:0, so both sides must be even."""

    def __init__(self, as_bt601: bool) -> None:
        super().__init__()
        self._matrix = Colorspace.ITU601 if as_bt601 else Colorspace.ITU709
        self._scaler = VideoReformatter()

    def render(self, frame: av.VideoFrame, width: int, height: int) -> NDArray[np.uint8]:
        if hdr.needs_mapping(frame.color_trc, frame.color_primaries) or self._grounds.of(frame):
            frame = av.VideoFrame.from_ndarray(super().render(frame, width, height), "rgb24")
        if is_on_its_side(frame):
            planes = [plane.T for plane in self._planes(frame, height, width)]
        else:
            planes = self._planes(frame, width, height)
        mirrored = mirrored_axes(frame)
        return np.concatenate([np.flip(plane, mirrored) for plane in planes], None)

    def _planes(self, frame: av.VideoFrame, width: int, height: int) -> list[NDArray]:
        fields = 2 if frame.interlaced_frame else 1
        matrix = None if is_tagged(frame) else Colorspace.ITU709
        try:
            scaled = self._scaler.reformat(
                frame,
                width,
                height * fields,
                "yuv420p",
                src_colorspace=Colorspace.ITU601 if is_bt601(frame) else matrix,
                dst_colorspace=self._matrix,
                src_color_range=frame.color_range,
                dst_color_range=ColorRange.MPEG,
                interpolation=SCALING,
            )
        except av.FFmpegError as error:
            raise DecodeError(f"cannot be converted for a clip: {error.strerror}") from error
        planes = split_planes(np.asarray(scaled.to_ndarray(), np.uint8), width, height * fields)
        return [plane[::fields] for plane in planes]


class PlaneReader(PyAVReader):
    def __init__(self, path: Path, renderer: PlaneRenderer) -> None:
        super().__init__(path)
        self._renderer = renderer
