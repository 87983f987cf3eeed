"""Stream a video's sound in blocks, channel by channel, on the clock that its frames go by."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from shotseek.extractors.decoders import containers, joins, passing
from shotseek.extractors.decoders.clock import RESET_SECONDS
from shotseek.extractors.decoders.packets import SEARCH_BYTES
from shotseek.extractors.decoders.pyav import DEFAULT_RATE, SPLICE_SECONDS
from shotseek.extractors.errors import DecodeError, PassingError
from shotseek.extractors.limits import LimitError

RATE = 16_000
BLOCK_SAMPLES = 320 * 512  # ten seconds or so
OPEN_BLOCKS = 4  # a file may store one track well ahead of another
MOST_TRACKS = 32
JITTER_SECONDS = 0.1  # a stamp nearer than this to where a track has come is only rounded
EARLY_PACKETS = 4096  # of sound, kept until the first frame says when the video starts
PACKETS_A_REPORT = 100

Samples = NDArray[np.float32]


class Block(NamedTuple):
    start: int  # in samples from the video's first frame
    # The channels of each source. Sources are alternatives, and a player takes the lowest.
    sources: dict[int, list[Samples]]


class Piece(NamedTuple):
    source: int
    track: int
    start: int
    samples: Samples  # a column for each channel


def blocks(path: Path, reached: Callable[[float], None]) -> Iterator[Block]:
    """In order, unless the file's stamps are not. Where there is no sound there is no block."""
    file = _File(path, RATE, JITTER_SECONDS)
    opened: dict[int, dict[tuple[int, int, int], Samples]] = {}  # the last written comes last
    for count, pieces in enumerate(file.read()):
        if count % PACKETS_A_REPORT == 0:
            reached(file.seconds)
        for source, track, start, samples in pieces:
            end = start + len(samples)
            for first in range(max(0, start - start % BLOCK_SAMPLES), end, BLOCK_SAMPLES):
                channels = opened[first] = opened.pop(first, {})
                at = max(start, first)
                part = samples[at - start : first + BLOCK_SAMPLES - start]
                for number, channel in enumerate(part.T):
                    if (key := (source, track, number)) not in channels:
                        channels[key] = np.zeros(BLOCK_SAMPLES, np.float32)
                    channels[key][at - first : at - first + len(part)] = channel
        while len(opened) > OPEN_BLOCKS:
            first = next(iter(opened))
            yield _block(first, opened.pop(first))
    for first in sorted(opened):
        yield _block(first, opened[first])
    reached(file.seconds)


def pieces(path: Path, rate: int, jitter: float) -> Iterator[list[Piece]]:
    """What each packet holds, at `rate` samples a second. `jitter` is as `JITTER_SECONDS`."""
    return _File(path, rate, jitter).read()


def pieces_from(
    path: Path, rate: int, jitter: float, origin: float, start: float
) -> Iterator[list[Piece]]:
    """Likewise from `start` or earlier, in a file that can be sought.

    Its first frame is shown at `origin`, by its own clock.
    """
    return _File(path, rate, jitter).read_from(origin, start)


def _block(start: int, channels: dict[tuple[int, int, int], Samples]) -> Block:
    sources: dict[int, list[Samples]] = {}
    for key in sorted(channels):
        # A damaged packet can decode to anything.
        sources.setdefault(key[0], []).append(np.nan_to_num(channels[key].clip(-4, 4)))
    return Block(start, sources)


class _Track:
    def __init__(self, stream: av.AudioStream, source: int, rate: int, jitter: float) -> None:
        self._stream, self._source = stream, source
        self._rate, self._jitter = rate, jitter
        self._resampler, self._shape = av.AudioResampler(), ("", "", 0)
        self._at: int | None = None

    def decode(self, packet: av.Packet, clock: "_PictureClock") -> Iterator[Piece]:
        for frame in self._stream.decode(packet):
            time = clock.time(_seconds(frame.pts, self._stream))
            if time is not None and (
                self._at is None or abs(time - self._at / self._rate) > self._jitter
            ):
                self._at = round(time * self._rate)
            elif self._at is None:
                self._at = round(clock.end * self._rate)
            # A broadcast changes between stereo and surround.
            if (shape := (frame.format.name, frame.layout.name, frame.rate)) != self._shape:
                self._resampler, self._shape = av.AudioResampler("flt", rate=self._rate), shape
            frame.pts = None
            for each in self._resampler.resample(frame):
                samples = np.asarray(each.to_ndarray(), np.float32).reshape(each.samples, -1)
                yield Piece(self._source, self._stream.index, self._at, samples)
                self._at += each.samples


def _tracks(streams: Iterable[av.AudioStream], rate: int, jitter: float) -> dict[int, _Track]:
    """Cameras give each microphone a mono track, so those of one language are one source."""
    usable = [stream for stream in streams if stream.codec_context]
    usable.sort(key=lambda stream: not stream.disposition & av.stream.Disposition.default)
    tracks: dict[int, _Track] = {}
    microphones: dict[str | None, int] = {}
    for rank, stream in enumerate(usable[:MOST_TRACKS]):
        source = microphones.setdefault(stream.language, rank) if stream.channels == 1 else rank
        tracks[stream.index] = _Track(stream, source, rate, jitter)
    return tracks


class _PictureClock:
    """Turns a recording's stamps into its frames' times, with only the first frame decoded."""

    def __init__(self, container: InputContainer, video: av.VideoStream, start: float) -> None:
        self.is_set = False
        self.end = start  # of the picture so far
        self._video = video
        self._frame_seconds = 1 / float(video.guessed_rate or video.average_rate or DEFAULT_RATE)
        self._spliced = containers.is_spliced(container)
        self._may_hold = container.format.name == "ogg"  # a picture, for any time
        self._stated = containers.recorded_seconds(container, video)
        self._damaged = False
        self._shift = 0.0
        self._recent: deque[float] = deque(maxlen=2)
        self._doubted: float | None = None

    def time(self, stamp: float | None) -> float | None:
        """None also for a stamp from the other side of a splice."""
        if stamp is None:
            return None
        time = stamp + self._shift
        is_astray = self._spliced and time < self.end - SPLICE_SECONDS
        return None if is_astray else time

    def follow(self, packet: av.Packet) -> None:
        stamp = _seconds(packet.dts, self._video)
        if not self.is_set:
            self._look_for_frame(packet)
        if self.is_set and self._spliced and stamp is not None:
            self._advance(stamp)

    def _advance(self, stamp: float) -> None:
        """One stamp out of line is no splice: the next must follow on from it."""
        if self._recent and not any(self._follows(stamp, each) for each in self._recent):
            if self._doubted is None or not self._follows(stamp, self._doubted):
                self._doubted = stamp
                return
            self._shift = self.end - self._doubted
            self._recent.clear()
        self._doubted = None
        self._recent.append(stamp)
        self.end = stamp + self._shift + self._frame_seconds

    def _follows(self, stamp: float, earlier: float) -> bool:
        longest = math.inf if self._may_hold else SPLICE_SECONDS + self._frame_seconds
        return -RESET_SECONDS < stamp - earlier <= longest

    def _look_for_frame(self, packet: av.Packet) -> None:
        try:
            frames = self._video.decode(packet)
        except av.FFmpegError:
            self._damaged = True
            return
        if frames:
            stamps = [frames[0].pts, frames[0].dts]
            if self._damaged and self._stated:  # the lost frames keep their time
                stamps.insert(0, self._video.start_time)
            self.set(next((stamp for stamp in stamps if stamp is not None), None))

    def set(self, stamp: int | None = None) -> None:
        first = _seconds(self._video.start_time if stamp is None else stamp, self._video)
        self.is_set, self._shift = True, self.end - (first or 0.0)
        if not self._spliced:  # then most of the file need not be read
            self._video.discard = av.stream.Discard.all


def _seconds(stamp: int | None, stream: av.stream.Stream) -> float | None:
    return None if stamp is None else stamp * float(stream.time_base or 0)


class _File:
    def __init__(self, path: Path, rate: int, jitter: float) -> None:
        self.seconds = 0.0  # how far its sound has come
        self._path, self._rate, self._jitter = path, rate, jitter
        self._picture_end = 0.0
        self._fault: str | None = None

    def read(self) -> Iterator[list[Piece]]:
        """What each packet holds, even if that is nothing, so that the caller can report."""
        is_heard = False
        try:
            for pieces in self._recordings():
                if pieces:
                    is_heard, self.seconds = True, max(self.seconds, pieces[-1].start / self._rate)
                yield pieces
        except DecodeError as failure:
            raise passing.judged(failure, self._path) from failure.__cause__
        except OSError as error:  # in looking for a recording's start
            raise PassingError.of(error) from error
        if self._fault and not is_heard:
            raise passing.judged(DecodeError(self._fault), self._path)

    def read_from(self, origin: float, start: float) -> Iterator[list[Piece]]:
        with containers.open_video(self._path) as (container, video):
            tracks = _tracks(container.streams.audio, self._rate, self._jitter)
            tick = video.time_base or 1
            container.seek(int((origin + start) / tick), stream=video)
            (clock := _PictureClock(container, video, 0.0)).set(round(origin / tick))
            for packet in self._packets(container):
                if packet.stream_index in tracks:
                    yield self._decoded(tracks, packet, clock)

    def _recordings(self) -> Iterator[list[Piece]]:
        with containers.open_video(self._path) as (container, video):
            format_name, video_id = container.format.name, video.id
            if format_name not in joins.JOINS:
                if container.streams.audio:
                    yield from self._pieces(container, video)
                return
        for recording in joins.recordings(self._path, format_name):
            try:
                with containers.open_recording(recording, format_name, video_id, None) as part:
                    yield from self._pieces(*part)
            except DecodeError as error:
                if isinstance(error, LimitError | PassingError):
                    raise
                self._fault = f"one of its recordings {error}"

    def _pieces(self, container: InputContainer, video: av.VideoStream) -> Iterator[list[Piece]]:
        tracks = _tracks(container.streams.audio, self._rate, self._jitter)
        if container.streams.audio and not tracks:
            self._fault = "has a sound codec that FFmpeg cannot decode"
        clock = _PictureClock(container, video, self._picture_end)
        waiting: deque[av.Packet] = deque(maxlen=EARLY_PACKETS)
        for packet in self._packets(container):
            if packet.stream_index == video.index:
                clock.follow(packet)
            elif packet.stream_index in tracks:
                waiting.append(packet)
            yield []
            while clock.is_set and waiting:
                yield self._decoded(tracks, waiting.popleft(), clock)
        if not clock.is_set:
            clock.set()
        for packet in waiting:
            yield self._decoded(tracks, packet, clock)
        self._picture_end = clock.end

    def _decoded(
        self, tracks: dict[int, _Track], packet: av.Packet, clock: _PictureClock
    ) -> list[Piece]:
        try:
            return list(tracks[packet.stream_index].decode(packet, clock))
        except MemoryError as error:
            raise PassingError.of(error) from error
        except av.FFmpegError as error:
            self._fault = f"has sound that cannot be decoded: {error.strerror}"
            return []

    def _packets(self, container: InputContainer) -> Iterator[av.Packet]:
        """On past damage, as `Packets` reads the picture's."""
        lasting: set[int | None] = set()
        for _ in range(10 + self._path.stat().st_size // SEARCH_BYTES):
            try:
                yield from (packet for packet in container.demux() if packet.size)
                return
            except av.FFmpegError as error:
                is_doubtful = passing.may_pass(error) and container.format.name not in joins.JOINS
                if is_doubtful and error.errno not in lasting:
                    passing.check_lasts(error, self._path)
                    lasting.add(error.errno)
            except IndexError:  # PyAV, at the end of a file in which a stream appeared midway
                return
