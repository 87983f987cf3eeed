"""The default decoder: FFmpeg through PyAV, on NVDEC where the GPU can decode the file."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import av
import numpy as np
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.video.reformatter import Colorspace, Interpolation, VideoReformatter

from extractors.decoders.clock import Clock
from extractors.decoders.containers import open_video, stream_seconds
from extractors.errors import DecodeError
from extractors.frames import Frame, Picture

KNOWN_MATRICES = (0, 1, 4, 5, 6, 7, 9)  # the AVColorSpace tags that FFmpeg's scaler can convert
DEFAULT_RATE = 25
# In broadcast streams a longer jump forwards is a splice, not a held picture.
SPLICE_SECONDS = 10.0
# A file that ends this long before its header says is reported as cut short.
MISSING_SECONDS = 1.0
SCALING = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT


def stream_aspect(stream: av.VideoStream, width: int, height: int, rotation: int) -> float:
    aspect = width / height * float(stream.sample_aspect_ratio or 1)
    return 1 / aspect if round(rotation / 90) % 2 else aspect


class PyAVReader:
    def __init__(self, path: Path, gpu: int | None = None) -> None:
        self.damage: str | None = None
        self.decoded_by = "cpu"
        self._path = path
        self._gpu = gpu
        # A scaler is slow to set up, and serves one output size.
        self._scalers: dict[tuple[int, int], VideoReformatter] = {}

    def __iter__(self) -> Iterator[Frame]:
        hwaccel = None
        if self._gpu is not None:
            # FFmpeg's own fallback is silent. Failing lets the caller retry, and count, on the CPU.
            hwaccel = HWAccel("cuda", str(self._gpu), allow_software_fallback=False)
        with open_video(self._path, hwaccel) as (container, stream):
            self.decoded_by = "nvdec" if stream.codec_context.is_hwaccel else "cpu"
            yield from self._frames(container, stream)

    def _frames(self, container: InputContainer, stream: av.VideoStream) -> Iterator[Frame]:
        stream.thread_type = "AUTO"
        tick = float(stream.time_base or 0)
        usual_duration = 1 / float(stream.guessed_rate or stream.average_rate or DEFAULT_RATE)
        spliced = av.format.Flags(container.format.flags) & av.format.Flags.ts_discont
        stated = stream_seconds(stream)
        # Elsewhere a picture may be held for long, but not for longer than the whole video.
        clock = Clock(SPLICE_SECONDS + (0 if spliced else stated or math.inf))
        # AVI stores no presentation times, and FFmpeg's guesses are out of order with B-frames.
        by_decode_time = container.format.name == "avi"
        end = None
        for frame in self._decode(container, stream):
            stamp = frame.dts if by_decode_time else frame.pts
            duration = frame.duration * tick or usual_duration
            time = clock.time(None if stamp is None else stamp * tick, usual_duration)
            if stated:  # with B-frames a long duration may be another frame's
                duration = min(duration, max(usual_duration, stated - time))
            end = time + duration
            aspect = stream_aspect(stream, frame.width, frame.height, frame.rotation)
            yield Frame(time, duration, aspect, partial(self._render, frame))
        if end is None:
            raise DecodeError(self.damage or "has no frames")
        if end < stated - MISSING_SECONDS:
            self.damage = f"is cut short: {end:.1f} s of {stated:.1f} s are readable"

    def _decode(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
        """Every frame that can be had; a bad packet is noted and passed over."""
        try:
            for packet in container.demux(stream):
                if packet.is_corrupt:
                    self.damage = "is damaged: it has incomplete packets"
                try:
                    yield from stream.decode(packet)
                except av.FFmpegError as error:
                    if self._gpu is not None:
                        raise DecodeError(f"NVDEC failed: {error.strerror}") from error
                    self.damage = f"is damaged: {error.strerror}"
        except av.FFmpegError as error:
            self.damage = f"is damaged: {error.strerror}"
        except IndexError:  # PyAV, flushing a stream that appeared midway; ours is flushed by then
            pass

    def _render(self, frame: av.VideoFrame, width: int, height: int) -> Picture:
        turns = round(frame.rotation / 90) % 4
        if turns % 2:
            width, height = height, width
        # Players take untagged HD for BT.709; FFmpeg's scaler would take it for BT.601.
        is_hd = frame.width >= 1280 or frame.height > 576
        assumed = Colorspace.ITU709 if is_hd else Colorspace.ITU601
        if (width, height) not in self._scalers:
            self._scalers[width, height] = VideoReformatter()
        try:
            scaled = self._scalers[width, height].reformat(
                frame,
                width,
                height,
                "rgb24",
                src_colorspace=None if frame.colorspace in KNOWN_MATRICES else assumed,
                src_color_range=frame.color_range,
                interpolation=SCALING,
                threads=1,
            )
        except av.FFmpegError as error:
            raise DecodeError(f"cannot be converted to RGB: {error.strerror}") from error
        return np.ascontiguousarray(np.rot90(scaled.to_ndarray(), turns), dtype=np.uint8)
