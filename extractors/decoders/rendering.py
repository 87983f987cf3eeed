"""Turn a decoded frame into a small RGB picture, as a player would show it."""

import struct

import av
import numpy as np
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import Colorspace, Interpolation, VideoReformatter
from numpy.typing import NDArray

from shotseek.extractors.backbones.catalogue import SIDE
from shotseek.extractors.decoders import hdr
from shotseek.extractors.decoders.transparency import Grounds, laid_on
from shotseek.extractors.errors import DecodeError
from shotseek.extractors.frames import Picture

KNOWN_MATRICES = (0, 1, 4, 5, 6, 7, 9)  # the AVColorSpace tags that FFmpeg's scaler can convert
# Two pixels share their chroma, as by FFmpeg's default and so in most published features.
SCALING = Interpolation.BILINEAR | Interpolation.ACCURATE_RND
# Detection scales every frame to less than a network takes, which this does in 60% of the time.
# It would not smooth the noise of a picture that is small already.
QUICK_SCALING = Interpolation.AREA


def is_on_its_side(frame: av.VideoFrame) -> bool:
    return round(frame.rotation / 90) % 2 == 1


def upright_lines(frame: av.VideoFrame) -> int:
    return frame.width if is_on_its_side(frame) else frame.height


def mirrored_axes(frame: av.VideoFrame) -> tuple[int, ...]:
    """Those of the picture that run backwards, once one on its side has had them swapped."""
    # `frame.side_data` would make a cycle, and keep the frame until Python collects garbage.
    if not (matrix := SideDataContainer(frame).get("DISPLAYMATRIX")):  # type: ignore[call-arg]
        return ()
    # A stored (x, y) is shown at (ax + cy, bx + dy).
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    down_and_across = (b, c) if is_on_its_side(frame) else (d, a)
    return tuple(axis for axis, direction in enumerate(down_and_across) if direction < 0)


class Renderer:
    def __init__(self) -> None:
        # A scaler is slow to set up, and serves one output size.
        self._scalers: dict[tuple[int, int], VideoReformatter] = {}
        self._grounds = Grounds()

    def render(self, frame: av.VideoFrame, width: int, height: int) -> Picture:
        if is_on_its_side(frame):
            picture = self._scale(frame, height, width).swapaxes(0, 1)
        else:
            picture = self._scale(frame, width, height)
        return np.ascontiguousarray(np.flip(picture, mirrored_axes(frame)))

    def _scale(self, frame: av.VideoFrame, width: int, height: int) -> Picture:
        mapped = hdr.needs_mapping(frame.color_trc, frame.color_primaries)
        # The scaler keeps two fields apart, so even a small picture would be combed: take one.
        fields = 2 if frame.interlaced_frame else 1
        pixels: NDArray
        try:
            if ground := self._grounds.of(frame):
                rgba = self._convert(frame, frame.width, frame.height, "rgba", mapped)
                pixels = laid_on(ground, rgba[::fields], width, height)
                pixels = pixels.astype(np.uint16) * 257 if mapped else pixels
            else:
                layout = "rgb48le" if mapped else "rgb24"
                pixels = self._convert(frame, width, height * fields, layout, mapped)[::fields]
        except av.FFmpegError as error:
            raise DecodeError(f"cannot be converted to RGB: {error.strerror}") from error
        if mapped:
            return hdr.to_sdr(pixels, frame.color_trc, frame.color_primaries)
        return pixels.astype(np.uint8, copy=False)

    def _convert(
        self, frame: av.VideoFrame, width: int, height: int, layout: str, is_wide_gamut: bool
    ) -> NDArray:
        if (width, height) not in self._scalers:
            self._scalers[width, height] = VideoReformatter()
        is_glance = max(width, height) < SIDE and frame.height >= 2 * height
        scaled = self._scalers[width, height].reformat(
            frame,
            width,
            height,
            layout,
            src_colorspace=None if is_tagged(frame) else colour_matrix(frame, is_wide_gamut),
            src_color_range=frame.color_range,
            interpolation=QUICK_SCALING if is_glance else SCALING,
            threads=1,
        )
        return scaled.to_ndarray()


def is_tagged(frame: av.VideoFrame) -> bool:
    return frame.colorspace in KNOWN_MATRICES


def colour_matrix(frame: av.VideoFrame, is_wide_gamut: bool) -> int:
    """Players take untagged HD for BT.709; FFmpeg's scaler would take it for BT.601."""
    if is_tagged(frame):
        return frame.colorspace
    if is_wide_gamut:
        return Colorspace.BT2020
    return Colorspace.ITU709 if frame.width >= 1280 or frame.height > 576 else Colorspace.ITU601
