"""The default decoder: FFmpeg through PyAV, on the CPU."""

import itertools
import math
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer

from shotseek.extractors import limits
from shotseek.extractors.decoders import containers, joins
from shotseek.extractors.decoders.clock import Clock, without_strays
from shotseek.extractors.decoders.packets import Packets
from shotseek.extractors.decoders.rendering import Renderer, is_on_its_side, upright_lines
from shotseek.extractors.decoders.transparency import alpha_decoder, has_hidden_alpha
from shotseek.extractors.errors import DecodeError, PassingError
from shotseek.extractors.frames import Frame

DEFAULT_RATE = 25
# In broadcast streams a longer jump forwards is a splice, not a held picture.
SPLICE_SECONDS = 10.0
# A file that ends this long before its header says is reported as cut short.
MISSING_SECONDS = 1.0

Timed = tuple[float, float, float, av.VideoFrame]  # its time, duration and aspect come first


class PyAVReader:
    decoded_by = "cpu"

    def __init__(self, path: Path) -> None:
        self.damage: str | None = None
        self._path = path
        self._renderer = Renderer()

    def __iter__(self) -> Iterator[Frame]:
        self.damage, frame = None, None
        try:
            for frame in self._renderable(self._whole_file()):
                yield frame
        except OSError as error:  # in looking for a recording's start
            raise PassingError.of(error) from error
        if frame is None:
            raise DecodeError(self.damage or "has no frames")

    def _renderable(self, timed: Iterable[Timed]) -> Iterator[Frame]:
        for time, duration, aspect, frame in timed:
            render = partial(self._renderer.render, frame)
            yield Frame(time, duration, aspect, render, lines=upright_lines(frame))

    def _hwaccel(self) -> HWAccel | None:
        return None

    def _whole_file(self) -> Iterator[Timed]:
        hwaccel, clock = self._hwaccel(), Clock()
        with containers.open_video(self._path, hwaccel) as (container, stream):
            format_name, stream_id = container.format.name, stream.id
            if format_name not in joins.JOINS:
                yield from self._frames(container, stream, clock)
                return
        for recording in joins.recordings(self._path, format_name):
            try:
                with containers.open_recording(recording, format_name, stream_id, hwaccel) as part:
                    yield from self._frames(*part, clock)
            except DecodeError as error:
                if isinstance(error, limits.LimitError | PassingError):
                    raise
                self._note(f"one of its recordings {error}")
            clock.reset()

    def _frames(
        self, container: InputContainer, stream: av.VideoStream, clock: Clock
    ) -> Iterator[Timed]:
        usual_duration = 1 / float(stream.guessed_rate or stream.average_rate or DEFAULT_RATE)
        stated = containers.recorded_seconds(container, stream)
        # Elsewhere a picture may be held for long, but not for longer than the whole video.
        spliced = containers.is_spliced(container) and container.format.name != "ogg"
        held = usual_duration if spliced else stated or math.inf
        packets = Packets(self._path, container, stream, self._note)
        decoded = self._decode(stream, packets.read(usual_duration))
        tick = float(stream.time_base or 0)
        end = 0.0
        for stamp, (frame, aspect) in without_strays(self._stamped(container, stream, decoded)):
            clock.longest_gap = SPLICE_SECONDS + held + packets.longest_hole
            if self.damage and stated and not end and stamp and stream.start_time is not None:
                clock.time(min(stream.start_time * tick, stamp), 0)  # the first frames are lost
            time = clock.time(stamp, usual_duration)
            duration = frame.duration * tick if frame.duration > 0 else usual_duration
            if stated:  # with B-frames a long duration may be another frame's
                duration = min(duration, max(usual_duration, stated - time))
            end = time + duration
            yield time, duration, aspect, frame
        if end and not stated:
            stated = containers.file_end_seconds(container, stream)
            end = packets.seconds_reached() + duration
        if 0 < end < stated - MISSING_SECONDS:
            self.damage = f"is cut short: {end:.1f} s of {stated:.1f} s are readable"

    def _stamped(
        self, container: InputContainer, stream: av.VideoStream, frames: Iterable[av.VideoFrame]
    ) -> Iterator[tuple[float | None, tuple[av.VideoFrame, float]]]:
        """Each frame with its stamp in seconds, and its shape as shown."""
        tick = float(stream.time_base or 0)
        # AVI stores no presentation times and MPEG-PS only some; FFmpeg guesses the rest badly.
        by_decode_time = container.format.name in ("avi", "mpeg")
        by_count = containers.is_raw(container)
        codec = stream.codec_context
        first_pixel, stated_pixel = codec.sample_aspect_ratio, stream.sample_aspect_ratio
        for frame in frames:
            stamp = None if by_count else frame.dts if by_decode_time else frame.pts
            # The container overrules the codec, but speaks only of how the video starts.
            pixel = codec.sample_aspect_ratio
            pixel = pixel if first_pixel and pixel != first_pixel else stated_pixel
            aspect = frame.width / frame.height * float(pixel or 1)
            aspect = 1 / aspect if is_on_its_side(frame) else aspect
            yield None if stamp is None else stamp * tick, (frame, aspect)

    def _decode(
        self, stream: av.VideoStream, packets: Iterable[av.Packet]
    ) -> Iterator[av.VideoFrame]:
        """Every frame that can be had; a bad packet is noted and passed over."""
        stream.thread_type = "AUTO"
        decode = alpha_decoder(stream).decode if has_hidden_alpha(stream) else stream.decode
        for packet in itertools.chain(packets, [None]):
            try:
                frames = decode(packet)
            except MemoryError as error:
                raise PassingError.of(error) from error
            except av.FFmpegError as error:
                self._note(str(error.strerror))
                continue
            for frame in frames:
                limits.check_frame_size(frame.width, frame.height)
                if frame.is_corrupt:
                    self._note("some frames are incomplete")
                yield frame

    def _note(self, fault: str) -> None:
        self.damage = self.damage or f"is damaged: {fault}"
