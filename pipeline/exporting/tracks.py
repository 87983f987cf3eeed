"""Choose what a clip's sound is made of, where a file has several tracks or many channels."""

from contextlib import suppress
from dataclasses import dataclass, field

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from shotseek.extractors.frames import Span

MOST_CHANNELS = 8  # more are a recorder's inputs, and no layout of loudspeakers
AUDIBLE = 0.003  # of full scale, or -50 dB; an input with nothing plugged in stays below it
PAST_SECONDS = 2  # a file may store one track this far ahead of another


@dataclass
class Track:
    number: int  # among the file's sound tracks
    index: int  # among all its streams
    channels: int
    sample_rate: int
    language: str | None
    start: float  # the time that ffmpeg counts from when it reads this track alone
    peaks: NDArray = field(default_factory=lambda: np.zeros(1))  # by channel, once listened to

    @property
    def peak(self) -> float:
        return float(self.peaks.max())

    @property
    def stereo_pair(self) -> tuple[int, int]:
        """A recorder's first two channels are its mix, unless it made none."""
        audible = np.flatnonzero(self.peaks > AUDIBLE).tolist() or [0, 1]
        return audible[0], audible[:2][-1]


def sound_tracks(container: InputContainer, is_spliced: bool) -> list[Track]:
    """Those that can be decoded, the one that a player takes first."""
    usable = [
        (number, each)
        for number, each in enumerate(container.streams.audio)
        if each.codec_context and each.codec_context.sample_rate
    ]
    usable.sort(key=lambda pair: not pair[1].disposition & av.stream.Disposition.default)
    start = (container.start_time or 0) / av.time_base
    return [
        Track(
            number,
            each.index,
            each.channels,
            each.sample_rate,
            each.language,
            float((each.start_time or 0) * (each.time_base or 0)) if is_spliced else start,
        )
        for number, each in usable
    ]


def needs_choosing(tracks: list[Track]) -> bool:
    return len(tracks) > 1 or any(track.channels > MOST_CHANNELS for track in tracks)


def heard(container: InputContainer, tracks: list[Track], span: Span) -> list[Track]:
    """The first track that is audible in `span`, which goes by the file's own clock.

    Cameras give each microphone a mono track, so those are heard together. Other tracks are
    alternatives, such as languages.
    """
    _listen(container, tracks, span)
    first, *others = [track for track in tracks if track.peak > AUDIBLE] or tracks[:1]
    if first.channels > 1:
        return [first]
    return [first, *(t for t in others if t.channels == 1 and t.language == first.language)]


def _listen(container: InputContainer, tracks: list[Track], span: Span) -> None:
    """Sets their peaks. A seek may miss by a little, which does no harm here."""
    streams = [container.streams.audio[track.number] for track in tracks]
    by_index = {stream.index: track for stream, track in zip(streams, tracks, strict=True)}
    for track in tracks:
        track.peaks = np.zeros(max(1, track.channels))
    with suppress(av.FFmpegError):
        container.seek(int(max(0, span.start - PAST_SECONDS) * av.time_base))
    # PyAV raises IndexError at the end of a file in which a stream appeared midway.
    with suppress(av.FFmpegError, IndexError):
        for packet in container.demux(streams):
            time = span.start if packet.pts is None else float(packet.pts * packet.time_base)
            if time > span.end + PAST_SECONDS:
                return
            if span.start - float((packet.duration or 0) * packet.time_base) <= time < span.end:
                _note_peaks(by_index[packet.stream.index], packet)


def _note_peaks(track: Track, packet: av.Packet) -> None:
    with suppress(av.FFmpegError):  # a damaged packet is silent
        for frame in packet.decode():
            if frame.samples and frame.layout.nb_channels == len(track.peaks):
                track.peaks = np.maximum(track.peaks, _peaks(frame))


def _peaks(frame: av.AudioFrame) -> NDArray:
    samples = frame.to_ndarray()
    if not frame.format.is_planar:
        samples = samples.reshape(-1, frame.layout.nb_channels).T
    full = 1 if samples.dtype.kind == "f" else 1 << (8 * samples.itemsize - 1)
    silence = full if samples.dtype.kind == "u" else 0
    return np.abs(samples.astype(float) - silence).max(axis=1) / full
