"""A video file as the indexer saw it. FFmpeg's own program counts time differently in odd files."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from fractions import Fraction
from functools import cached_property, partial
from pathlib import Path

from shotseek.extractors.decoders import containers
from shotseek.extractors.decoders.headers import start_timecode
from shotseek.extractors.decoders.packets import MP4
from shotseek.extractors.decoders.pyav import DEFAULT_RATE
from shotseek.extractors.decoders.rendering import is_on_its_side, upright_lines
from shotseek.extractors.decoders.transparency import has_hidden_alpha
from shotseek.extractors.errors import DecodeError
from shotseek.extractors.frames import Frame, Span
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.exporting.planes import PlaneReader, PlaneRenderer, is_bt601
from shotseek.pipeline.exporting.ranges import FFmpegInput, for_ffmpeg
from shotseek.pipeline.exporting.stopping import Check, go_on
from shotseek.pipeline.exporting.tracks import Track, heard, needs_choosing, sound_tracks
from shotseek.pipeline.formats.timecodes import Counting, read_timecode, start_of

# In other formats seeking can give wrong frames with no error, so they are read from the start.
INDEXED_FORMATS = (MP4, "matroska,webm")
LEAD_SECONDS = 0.5  # an index lists frames by when they are decoded, which is before they are shown


class _Player:
    """Tells the frame on screen at rising times."""

    def __init__(self, frames: Generator[Frame, None, None], check: Check) -> None:
        self.close, self._frames, self._check = frames.close, frames, check
        self.shown, self._next = next(frames), next(frames, None)

    def at(self, time: float) -> Frame:
        self._check()
        while self._next is not None and self._next.time <= time:
            self._check()
            self.shown, self._next = self._next, next(self._frames, None)
        return self.shown


class Footage:
    def __init__(self, path: Path, check: Check = go_on, as_bt709: bool = False) -> None:
        """Frames keep their colour matrix, unless they are wanted `as_bt709`."""
        self.path, self._check = path, check
        self._player: _Player | None = None
        self.relay = ExitStack()  # to be closed once ffmpeg is done
        with containers.open_video(path) as (container, stream):
            self.rate = containers.stated_rate(stream) or Fraction(DEFAULT_RATE)
            self._size = stream.width, stream.height
            self._pixel = stream.sample_aspect_ratio or Fraction(1)
            self._is_wide = stream.width * self._pixel >= stream.height
            # The codec has the same tags as its frames.
            self.is_bt601 = not as_bt709 and is_bt601(stream.codec_context)  # type: ignore[arg-type]
            self._renderer = PlaneRenderer(self.is_bt601)
            self.seconds = containers.recorded_seconds(container, stream)  # 0 if not known
            self.timecode = start_timecode(path, container, self.rate)
            self.reel = containers.tags_of(container).get("reel_name")
            # When the first frame is shown, by the file's own clock.
            self.origin = float((stream.start_time or 0) * (stream.time_base or 0))
            self._is_indexed = False
            if container.format.name in INDEXED_FORMATS and not has_hidden_alpha(stream):
                with suppress(Exception):  # a file that starts badly is read with more care
                    self.origin = float(next(container.decode(stream)).time)
                    self._is_indexed = True
            self._tracks = sound_tracks(container, containers.is_spliced(container))
            self.sound = self._tracks[0].number if self._tracks else None

    def close(self) -> None:
        if self._player:
            self._player.close()

    @cached_property
    def first_frame(self) -> int:
        """The number that the file's timecode gives its first frame."""
        if self.timecode and not read_timecode(self.timecode, self.rate):
            log.warning(
                "%s has the timecode %r, which does not fit %.5g frames a second; 0 is used.",
                *(self.path, self.timecode, self.rate),
            )
        return start_of(self.timecode, self.rate)[0]

    @cached_property
    def counting(self) -> Counting:
        return start_of(self.timecode, self.rate)[1]

    @cached_property
    def upright(self) -> tuple[int, int, Fraction]:
        """Its width and height in pixels, and the shape of those, once it is turned."""
        with open_footage(self.path) as footage:
            [frame] = footage.frames(Span(0, 0.001), seek=False)
        if (frame.aspect >= 1) == self._is_wide:
            return *self._size, self._pixel
        return self._size[1], self._size[0], 1 / self._pixel

    @property
    def is_on_its_side(self) -> bool:
        """Whether the file asks for a quarter turn, as a phone's upright video does."""
        return self.upright[:2] != self._size

    @property
    def shown_size(self) -> tuple[int, int]:
        width, height, pixel = self.upright
        return round(width * pixel), height

    @property
    def all_tracks(self) -> list[Track]:
        """In the file's order."""
        return sorted(self._tracks, key=lambda track: track.number)

    @cached_property
    def ffmpeg_input(self) -> FFmpegInput:
        return self.relay.enter_context(for_ffmpeg(self.path))

    def tracks(self, span: Span) -> list[Track]:
        """Those that a clip of it plays."""
        if not needs_choosing(self._tracks):
            return self._tracks
        with containers.open_video(self.path) as (container, _):
            return heard(container, self._tracks, Span(*(self.origin + time for time in span)))

    def frame_count(self, span: Span) -> int:
        return max(1, round((span.end - span.start) * self.rate))

    def size(self, frame: Frame) -> tuple[int, int]:
        """As shown: upright, and with square pixels."""
        height = self._size[1] if (frame.aspect >= 1) == self._is_wide else self._size[0]
        return round(height * frame.aspect), height

    def can_seek(self, span: Span) -> bool:
        """Past the length in its header, a file may be several that were joined."""
        return self._is_indexed and span.end <= self.seconds + LEAD_SECONDS

    def frames(self, span: Span, seek: bool, count: int | None = None) -> Iterator[Frame]:
        """To render as planes: `count` that are evenly spread, or else at the video's rate.

        Without `seek`, rising spans share one pass.
        """
        count = count or self.frame_count(span)
        step = (span.end - span.start) / count
        if seek and span.start > LEAD_SECONDS:
            with closing(_Player(self._from(span.start), self._check)) as player:
                yield from (player.at(span.start + (n + 0.5) * step) for n in range(count))
            return
        if not self._player or self._player.shown.time > span.start:
            self.close()
            frames = (frame for frame in PlaneReader(self.path, self._renderer))
            self._player = _Player(frames, self._check)
        yield from (self._player.at(span.start + (n + 0.5) * step) for n in range(count))

    def _from(self, start: float) -> Generator[Frame, None, None]:
        """Raises `DecodeError` at any sign that reading from the start would give other frames."""
        render, last = self._renderer.render, None
        with containers.open_video(self.path) as (container, stream):
            stream.thread_type = "AUTO"
            target = (self.origin + start - LEAD_SECONDS) / (stream.time_base or 1)
            container.seek(int(target), stream=stream)
            for frame in container.decode(stream):
                time = frame.time - self.origin
                if not ((frame.key_frame and time <= start) if last is None else time > last):
                    raise DecodeError("cannot be sought")
                aspect = frame.width / frame.height * float(stream.sample_aspect_ratio or 1)
                aspect = 1 / aspect if is_on_its_side(frame) else aspect
                last, lines = time, upright_lines(frame)
                yield Frame(time, 1 / float(self.rate), aspect, partial(render, frame), lines=lines)
            if last is None:
                raise DecodeError("cannot be sought")


@contextmanager
def open_footage(path: Path, check: Check = go_on, as_bt709: bool = False) -> Iterator[Footage]:
    try:
        with closing(Footage(path, check, as_bt709)) as footage, footage.relay:
            yield footage
    except DecodeError as error:
        raise InputError(f"{path} {error}.") from error
