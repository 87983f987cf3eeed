"""Lay a transparent picture, such as a title, on a ground against which it shows."""

import av
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter
from PIL import Image

from shotseek.extractors.frames import Picture

GREY, BLACK = (128, 128, 128), (0, 0, 0)
GREY_INK = 48  # levels; ink that is nearer than this to the grey ground would be lost on it
OPAQUE = 250
GLANCE = 256  # so many pixels across and down tell whether a frame is transparent
# Some recorders leave the fourth byte of these at zero, and mean nothing by it.
PADDED_FORMATS = ("bgra", "pal8")


def has_hidden_alpha(stream: av.VideoStream) -> bool:
    """WebM keeps transparency in a second picture, which FFmpeg's own decoders pass over."""
    tags = {key.lower(): value for key, value in stream.metadata.items()}
    return tags.get("alpha_mode") == "1" and stream.codec_context.name in ("vp8", "vp9")


def alpha_decoder(stream: av.VideoStream) -> av.VideoCodecContext:
    name = "libvpx" if stream.codec_context.name == "vp8" else "libvpx-vp9"
    return av.CodecContext.create(name, "r")  # type: ignore[return-value]


class Grounds:
    """Grey shows dark letters and light ones. It stays as they fade, so it makes no false cuts."""

    def __init__(self) -> None:
        self._scaler = VideoReformatter()

    def of(self, frame: av.VideoFrame) -> tuple[int, int, int] | None:
        """None for an opaque frame."""
        layout = frame.format
        if not (layout.has_palette or any(each.is_alpha for each in layout.components)):
            return None
        small = self._scaler.reformat(
            frame, GLANCE, GLANCE, "rgba", interpolation=Interpolation.POINT, threads=1
        )
        pixels = small.to_ndarray().reshape(-1, 4)
        ink, alpha = pixels[:, :3].astype(int), pixels[:, 3]
        if alpha.min() >= OPAQUE or (layout.name in PADDED_FORMATS and not alpha.any()):
            return None
        is_grey = np.abs(ink - GREY).max(axis=1) < GREY_INK
        return BLACK if alpha[is_grey].sum() > 0.9 * alpha.sum() else GREY


def laid_on(ground: tuple[int, int, int], rgba: Picture, width: int, height: int) -> Picture:
    """Scaled afterwards, or the colour of what is transparent would seep into thin letters."""
    layer = Image.fromarray(rgba)
    flat = Image.new("RGB", layer.size, ground)
    flat.paste(layer, mask=layer)
    return np.array(flat.resize((width, height), Image.Resampling.BILINEAR))
