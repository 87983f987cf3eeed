"""The default decoder: FFmpeg through PyAV, on NVDEC where the GPU can decode the file."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import av
import numpy as np
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.video.reformatter import Colorspace, Interpolation, VideoReformatter

from extractors.decoders.clock import Clock
from extractors.errors import DecodeError
from extractors.frames import Frame, Picture

UNTAGGED = 2  # FFmpeg's AVCOL_SPC_UNSPECIFIED
DEFAULT_RATE = 25
# In broadcast streams a longer jump forwards is a splice, not a held picture.
SPLICE_SECONDS = 10.0
# A file that ends this long before its header says is reported as cut short.
MISSING_SECONDS = 1.0
SCALING = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT


def open_container(path: Path, hwaccel: HWAccel | None = None) -> InputContainer:
    try:
        # An absolute path cannot be taken for a protocol, and a playlist may not fetch anything.
        return av.open(
            str(path.absolute()),
            hwaccel=hwaccel,
            metadata_errors="ignore",
            container_options={"protocol_whitelist": "file"},
        )
    except av.FFmpegError as error:
        raise DecodeError(f"cannot be opened: {error.strerror}") from error


def stream_seconds(stream: av.VideoStream) -> float:
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    hours, minutes, seconds = 0.0, 0.0, 0.0
    # Matroska keeps a stream's length in a tag.
    if (tag := stream.metadata.get("DURATION", "")).count(":") == 2:
        try:
            hours, minutes, seconds = map(float, tag.split(":"))
        except ValueError:
            return 0.0
    return hours * 3600 + minutes * 60 + seconds


def main_stream(container: InputContainer) -> av.VideoStream:
    """The longest video stream that is not a cover picture."""
    cover = av.stream.Disposition.attached_pic
    streams = [stream for stream in container.streams.video if not stream.disposition & cover]
    if not streams:
        raise DecodeError("has no video stream")
    stream = max(streams, key=stream_seconds)
    if stream.codec_context is None:
        raise DecodeError("has a video codec that FFmpeg cannot decode")
    return stream


def stated_seconds(path: Path) -> float:
    """The length in the file's header, 0 if it has none. Good for planning, not for sampling."""
    with open_container(path) as container:
        return stream_seconds(main_stream(container)) or (container.duration or 0) / av.time_base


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
        hwaccel = None if self._gpu is None else HWAccel("cuda", device=str(self._gpu))
        self.decoded_by = "nvdec" if hwaccel else "cpu"
        try:
            container = open_container(self._path, hwaccel)
        except RuntimeError as error:  # PyAV's word for a codec that NVDEC lacks
            raise DecodeError(str(error)) from error
        with container:
            yield from self._frames(container, main_stream(container))

    def _frames(self, container: InputContainer, stream: av.VideoStream) -> Iterator[Frame]:
        stream.thread_type = "AUTO"
        tick = float(stream.time_base or 0)
        usual_duration = 1 / float(stream.guessed_rate or stream.average_rate or DEFAULT_RATE)
        spliced = av.format.Flags(container.format.flags) & av.format.Flags.ts_discont
        clock = Clock(SPLICE_SECONDS) if spliced else Clock()
        # AVI stores no presentation times, and FFmpeg's guesses are out of order with B-frames.
        by_decode_time = container.format.name == "avi"
        end = None
        for frame in self._decode(container, stream):
            stamp = frame.dts if by_decode_time else frame.pts
            duration = frame.duration * tick or usual_duration
            if stream.codec_context.has_b_frames:  # then a long duration may be another frame's
                duration = min(duration, usual_duration)
            time = clock.time(None if stamp is None else stamp * tick, duration)
            end = time + duration
            aspect = stream_aspect(stream, frame.width, frame.height, frame.rotation)
            yield Frame(time, duration, aspect, partial(self._render, frame))
        if end is None:
            raise DecodeError(self.damage or "has no frames")
        if end < (stated := stream_seconds(stream)) - MISSING_SECONDS:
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

    def _render(self, frame: av.VideoFrame, width: int, height: int) -> Picture:
        turns = round(frame.rotation / 90) % 4
        if turns % 2:
            width, height = height, width
        # Players take untagged HD for BT.709; FFmpeg's scaler would take it for BT.601.
        untagged_hd = frame.colorspace == UNTAGGED and (frame.width >= 1280 or frame.height > 576)
        if (width, height) not in self._scalers:
            self._scalers[width, height] = VideoReformatter()
        try:
            scaled = self._scalers[width, height].reformat(
                frame,
                width,
                height,
                "rgb24",
                src_colorspace=Colorspace.ITU709 if untagged_hd else None,
                src_color_range=frame.color_range,
                interpolation=SCALING,
                threads=1,
            )
        except av.FFmpegError as error:
            raise DecodeError(f"cannot be converted to RGB: {error.strerror}") from error
        return np.ascontiguousarray(np.rot90(scaled.to_ndarray(), turns), dtype=np.uint8)
