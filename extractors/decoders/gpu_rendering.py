"""Turn NVDEC's frames into small RGB pictures without leaving the GPU.

Scaling is a matrix product for each axis. All of it runs on CUDA's default stream, as FFmpeg's
copy of each frame does, which keeps the two in order.
"""

from collections.abc import Sequence
from functools import cache, lru_cache

import av
import torch
from av.video.reformatter import ColorRange
from torch import Tensor

from shotseek.extractors.decoders import hdr
from shotseek.extractors.decoders.rendering import (
    Renderer,
    colour_matrix,
    is_on_its_side,
    mirrored_axes,
)
from shotseek.extractors.frames import Picture

# A call into torch costs more than a frame's arithmetic, so frames are rendered in runs.
RUN_FRAMES, RUN_PIXELS = 32, 1 << 26
BT601 = 0.299, 0.114
# The shares of red and blue in luma, by AVColorSpace tag.
LUMA = {1: (0.2126, 0.0722), 4: (0.3, 0.11), 5: BT601, 6: BT601, 7: (0.212, 0.087)}


def _likeness(frame: av.VideoFrame) -> tuple[object, ...]:
    colours = frame.colorspace, frame.color_range, frame.color_trc, frame.color_primaries
    return frame.width, frame.height, frame.interlaced_frame, frame.rotation, colours


class Run:
    """Frames of one kind that follow each other. All are rendered when the first is asked for."""

    def __init__(self, first: av.VideoFrame, renderer: Renderer, device: torch.device) -> None:
        self.frames, self._likeness = [first], _likeness(first)
        self._renderer, self._device = renderer, device
        self._room = min(RUN_FRAMES, RUN_PIXELS // (first.width * first.height))
        self._is_plain = _is_plain(first)
        self._rendered: dict[tuple[int, int], Tensor] = {}
        self._downloaded: dict[tuple[int, int], Picture] = {}

    def takes(self, frame: av.VideoFrame) -> bool:
        return len(self.frames) < self._room and _likeness(frame) == self._likeness

    def on_device(self, at: int, width: int, height: int) -> Tensor:
        if not self._is_plain:
            return torch.tensor(self.on_host(at, width, height), device=self._device)
        return self._all(width, height)[at]

    def on_host(self, at: int, width: int, height: int) -> Picture:
        if not self._is_plain:  # PyAV downloads the frame
            return self._renderer.render(self.frames[at], width, height)
        if (width, height) not in self._downloaded:
            self._downloaded[width, height] = self._all(width, height).cpu().numpy()
        return self._downloaded[width, height][at]

    def _all(self, width: int, height: int) -> Tensor:
        if (width, height) not in self._rendered:
            self._rendered[width, height] = render(self.frames, width, height)
        return self._rendered[width, height]


def _is_plain(frame: av.VideoFrame) -> bool:
    """8-bit 4:2:0 in ordinary colours, as nearly all video is."""
    if hdr.needs_mapping(frame.color_trc, frame.color_primaries):
        return False
    try:
        return colour_matrix(frame, False) in LUMA and _planes(frame)[0].dtype == torch.uint8
    except NotImplementedError:  # a layout that PyAV cannot hand over
        return False


def _planes(frame: av.VideoFrame) -> list[Tensor]:
    return [torch.from_dlpack(plane.__dlpack__()) for plane in frame.planes]


def render(frames: Sequence[av.VideoFrame], width: int, height: int) -> Tensor:
    """NV12 frames of one kind -> frames x height x width x RGB, upright."""
    first = frames[0]
    if on_its_side := is_on_its_side(first):
        width, height = height, width
    luma, chroma = (torch.stack(planes) for planes in zip(*map(_planes, frames), strict=True))
    field, device = slice(None, None, 2 if first.interlaced_frame else 1), luma.device
    planes = luma[:, field], chroma[:, field].flatten(2)
    # Rounded as FFmpeg rounds them: some networks notice even that.
    y, uv = (
        (_scaling(plane.shape[1], height, device) @ plane.half() @ across).round_()[..., None]
        for plane, across in zip(planes, _across(first.width, width, device), strict=True)
    )
    full_range = first.color_range == ColorRange.JPEG
    offset, by_y, by_u, by_v = _to_rgb(*LUMA[colour_matrix(first, False)], full_range, device)
    colours = offset.addcmul(y, by_y).addcmul_(uv[:, :, ::2], by_u).addcmul_(uv[:, :, 1::2], by_v)
    pictures = colours.clamp_(0, 255).byte()
    pictures = pictures.transpose(1, 2) if on_its_side else pictures
    mirrored = [axis + 1 for axis in mirrored_axes(first)]
    return (pictures.flip(mirrored) if mirrored else pictures).contiguous()


@lru_cache(maxsize=256)
def _scaling(size: int, scaled: int, device: torch.device, shift: float = 0) -> Tensor:
    """Scaled x size: FFmpeg's bilinear filter, a triangle that widens as the picture shrinks."""
    step = size / scaled
    centres = (torch.arange(scaled, device=device) + 0.5) * step - 0.5 + shift
    distances = (torch.arange(size, device=device) - centres[:, None]).abs()
    weights = (1 - distances / max(step, 1)).clamp(min=0)
    return (weights / weights.sum(1, keepdim=True)).half()


@lru_cache(maxsize=64)
def _across(size: int, scaled: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """What scales a row of luma, and what scales a row in which U and V take turns."""
    # A stored chroma sample lies on the left of its two pixels. As on the CPU, two share one here.
    pairs = _scaling(size // 2, -(-scaled // 2), device, shift=0.25)
    chroma = pairs.repeat_interleave(2, 0)[:scaled]
    both = torch.kron(chroma, torch.eye(2, dtype=chroma.dtype, device=device))
    return _scaling(size, scaled, device).T, both.T


@cache
def _to_rgb(red: float, blue: float, full_range: bool, device: torch.device) -> tuple[Tensor, ...]:
    """An offset, and what each of Y, U and V adds to it."""
    green = 1 - red - blue
    black, luma_gain, chroma_gain = (0, 1, 1) if full_range else (16, 255 / 219, 255 / 224)
    by_y = luma_gain * torch.ones(3)
    by_u = 2 * chroma_gain * torch.tensor([0, (blue - 1) * blue / green, 1 - blue])
    by_v = 2 * chroma_gain * torch.tensor([1 - red, (red - 1) * red / green, 0])
    offset = 0.5 - black * by_y - 128 * (by_u + by_v)  # the half rounds
    return torch.stack([offset, by_y, by_u, by_v]).to(device, torch.float16).unbind()
