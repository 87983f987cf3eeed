"""The sound of a reel: each shot's as stereo, and as long as its picture to the sample."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from shotseek.extractors.decoders import sound
from shotseek.extractors.decoders.sound import Piece, Samples
from shotseek.extractors.frames import Span
from shotseek.pipeline.exporting.footage import Footage
from shotseek.pipeline.exporting.stopping import Check
from shotseek.pipeline.exporting.tracks import MOST_CHANNELS, PAST_SECONDS, Track

RATE = 48_000
JITTER_SECONDS = 0.01  # a longer hole in a track is kept, so that what follows stays in step
BLOCK_SAMPLES = 10 * RATE
HALF_POWER = 0.5**0.5

Wanted = tuple[float, int, Path]  # the second to start at, how many samples, and the file for them


class _Tape:
    """One shot's samples. They lie in a file, since a shot may last for hours."""

    def __init__(self, footage: Footage, start: float, count: int, file: Path) -> None:
        self.span, self._file = Span(start, start + count / RATE), file
        self._first, self._stop = round(start * RATE), round(start * RATE) + count
        with file.open("wb") as silence:
            silence.truncate(count * 2 * np.float32().itemsize)
        # Copies, since listening to the next shot changes their peaks.
        self._tracks = {track.index: copy(track) for track in footage.tracks(self.span)}
        # Joined recordings may number their streams anew.
        self._only = footage.all_tracks[0] if len(footage.all_tracks) == 1 else None

    def add(self, piece: Piece) -> None:
        start, stop = (
            max(piece.start, self._first),
            min(piece.start + len(piece.samples), self._stop),
        )
        if start < stop and (track := self._tracks.get(piece.track, self._only)):
            heard = _stereo(piece.samples[start - piece.start : stop - piece.start], track)
            with self._file.open("r+b") as file:
                file.seek(place := (start - self._first) * heard[0].nbytes)
                heard += np.frombuffer(file.read(heard.nbytes), np.float32).reshape(-1, 2)
                file.seek(place)
                file.write(heard.tobytes())


def _stereo(samples: Samples, track: Track) -> Samples:
    """FFmpeg orders channels as left, right, centre, bass, and then pairs of left and right."""
    samples = np.nan_to_num(samples.clip(-4, 4))  # a damaged packet can decode to anything
    channels = samples.shape[1]
    if channels > MOST_CHANNELS and channels == track.channels:
        return np.ascontiguousarray(samples[:, list(track.stereo_pair)])
    weights = np.full((channels, 2), HALF_POWER if channels > 1 else 1, np.float32)
    if channels > 1:
        weights[:2] = np.eye(2)
    if channels > 4:
        pairs = 3 if channels == 5 else 4 + channels % 2
        weights[pairs::2, 1] = weights[pairs + 1 :: 2, 0] = 0
    if channels > 5:
        weights[3] = 0
    return samples @ weights


def record(footage: Footage, wanted: Sequence[Wanted], check: Check) -> None:
    """Of one video. Where it has no sound, the files hold silence."""
    tapes = [_Tape(footage, *each) for each in wanted]
    if footage.sound is None:
        return
    from_the_start = []
    for tape in tapes:
        if footage.can_seek(tape.span) and tape.span.start > PAST_SECONDS:
            start = tape.span.start - PAST_SECONDS  # a decoder needs a run-up too
            pieces = sound.pieces_from(footage.path, RATE, JITTER_SECONDS, footage.origin, start)
            _play(pieces, [tape], check)
        else:
            from_the_start.append(tape)
    if from_the_start:
        _play(sound.pieces(footage.path, RATE, JITTER_SECONDS), from_the_start, check)


def _play(pieces: Iterable[list[Piece]], tapes: Sequence[_Tape], check: Check) -> None:
    end = (max(tape.span.end for tape in tapes) + PAST_SECONDS) * RATE
    for of_packet in pieces:
        check()
        for piece in of_packet:
            if piece.start > end:
                return
            for tape in tapes:
                tape.add(piece)


def _blocks(file: Path) -> Iterator[Samples]:
    with file.open("rb") as opened:
        while len(block := np.fromfile(opened, np.float32, 2 * BLOCK_SAMPLES)):
            yield block


def packets(stream: av.AudioStream, files: Iterable[Path]) -> Iterator[av.Packet]:
    """Encode what `record` wrote. A shot whose tracks add up to too much is turned down."""
    at = 0
    for file in files:
        peak = max(1.0, *(float(np.abs(block).max()) for block in _blocks(file)))
        for block in _blocks(file):
            frame = av.AudioFrame.from_ndarray(block[None] / peak, "flt", "stereo")
            frame.rate, frame.pts, frame.time_base = RATE, at, Fraction(1, RATE)
            at += frame.samples
            yield from stream.encode(frame)
        file.unlink()
    yield from stream.encode()
