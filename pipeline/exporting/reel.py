"""Shots end to end in one MP4 file.

Each shot is encoded alone, so that a video which cannot be sought is read once, however its shots
are ordered. The pictures are then joined as they are. The sound is encoded in one piece, because
AAC pads each piece that it is given, and that would put it a little later at every cut.
"""

import heapq
import itertools
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from shotseek.extractors.errors import DecodeError
from shotseek.extractors.frames import Frame, Picture
from shotseek.pipeline.common.errors import ShotseekError
from shotseek.pipeline.exporting import reel_sound
from shotseek.pipeline.exporting.burn_in import Caption
from shotseek.pipeline.exporting.edit import Edit, Take
from shotseek.pipeline.exporting.footage import Footage, open_footage
from shotseek.pipeline.exporting.planes import split_planes
from shotseek.pipeline.exporting.selection import Selection

# `stitchable` gives all the shots the same headers.
X264 = {"crf": "18", "preset": "veryfast", "x264-params": "stitchable=1"}
REORDERED_FRAMES = 2  # x264 decodes a frame at most this long before it is shown
BT709 = 1  # as FFmpeg numbers its primaries, and its transfer function
BLACK, NO_COLOUR = 16, 128
SOUND_BITS = 192_000


def write_reel(selection: Selection, out: Path) -> None:
    edit = Edit(selection)
    counts = _frame_counts(edit)
    try:
        with tempfile.TemporaryDirectory(dir=out.parent) as folder:
            parts = [Path(folder, f"{place}.mp4") for place in range(len(counts))]
            _write_parts(selection, edit, counts, parts)
            _join(selection, edit, counts, parts, out)
    except av.FFmpegError as error:
        raise ShotseekError(f"The reel could not be written: {error.strerror}.") from error


def _frame_counts(edit: Edit) -> list[int]:
    """Each cut falls on the nearest frame, so that rounding never adds up."""
    counts, at, seconds = [], 0, Fraction(0)
    for take in edit.takes:
        seconds += take.seconds
        counts.append(max(1, round(seconds * edit.rate) - at))
        at += counts[-1]
    return counts


def _sample_counts(counts: Sequence[int], rate: Fraction) -> list[int]:
    cuts = (round(at / rate * reel_sound.RATE) for at in itertools.accumulate(counts, initial=0))
    return [end - start for start, end in itertools.pairwise(cuts)]


def _has_sound(edit: Edit) -> bool:
    return any(take.footage.sound is not None for take in edit.takes)


def _write_parts(
    selection: Selection, edit: Edit, counts: Sequence[int], parts: Sequence[Path]
) -> None:
    samples = _sample_counts(counts, edit.rate)
    with selection.meter("Making the reel", float(sum(counts) / edit.rate), "seconds") as meter:
        for path, takes in edit.by_video():
            with open_footage(path, selection.check, as_bt709=True) as footage:
                for place, take in takes:
                    shot = _Shot(edit, take, footage, counts[place], selection.options.burn_in)
                    with meter.part(float(counts[place] / edit.rate)) as reached:
                        shot.write(parts[place], reached)
                if _has_sound(edit):
                    wanted = [(t.span.start, samples[at], _sound_of(parts[at])) for at, t in takes]
                    reel_sound.record(footage, wanted, selection.check)


def _sound_of(part: Path) -> Path:
    return part.with_suffix(".samples")


class _Shot:
    """The pictures of one take, at the reel's size and rate."""

    def __init__(self, edit: Edit, take: Take, footage: Footage, count: int, burn_in: bool) -> None:
        self._size, self._rate = edit.size, edit.rate
        self._take, self._footage, self._count = take, footage, count
        name = str(take.hit.path).rpartition("/")[2]
        self._caption = Caption(name, *edit.size) if burn_in else None

    def write(self, out: Path, reached: Callable[[float], None]) -> None:
        if self._footage.can_seek(self._take.span):
            with suppress(DecodeError):
                return self._encode(self._pictures(seek=True), out, reached)
        self._encode(self._pictures(seek=False), out, reached)

    def _pictures(self, seek: bool) -> Iterator[Picture]:
        take, footage = self._take, self._take.footage
        for number, frame in enumerate(self._footage.frames(take.span, seek, self._count)):
            picture = self._boxed(frame)
            if self._caption:
                within = (2 * number + 1) * (take.stop - take.start) // (2 * self._count)
                timecode = footage.counting.timecode(footage.first_frame + take.start + within)
                self._caption.draw(split_planes(picture, *self._size), timecode)
            yield picture

    def _boxed(self, frame: Frame) -> Picture:
        """All of it, in the middle, with black where its shape is not the reel's."""
        whole = width, height = self._size
        fitting = min(width, height * frame.aspect), min(height, width / frame.aspect)
        across, down = (max(2, round(side / 2) * 2) for side in fitting)
        if (across, down) == whole:
            return frame.render(*whole)
        boxed = np.full(width * height * 3 // 2, NO_COLOUR, np.uint8)
        boxed[: width * height] = BLACK
        left, top = (width - across) // 4 * 2, (height - down) // 4 * 2
        shown = split_planes(frame.render(across, down), across, down)
        for ground, plane, step in zip(split_planes(boxed, *whole), shown, (1, 2, 2), strict=True):
            ground[top // step :, left // step :][: down // step, : across // step] = plane
        return boxed

    def _encode(
        self, pictures: Iterable[Picture], out: Path, reached: Callable[[float], None]
    ) -> None:
        with av.open(str(out), "w") as container:
            stream = container.add_stream("libx264", self._rate, options=X264)
            stream.width, stream.height = self._size
            stream.pix_fmt, codec = "yuv420p", stream.codec_context
            codec.thread_type, codec.sample_aspect_ratio = "AUTO", Fraction(1)
            codec.colorspace, codec.color_range = Colorspace.ITU709, ColorRange.MPEG
            codec.color_primaries = codec.color_trc = BT709
            for number, picture in enumerate(pictures):
                frame = av.VideoFrame.from_ndarray(picture.reshape(-1, stream.width), "yuv420p")
                frame.pts, frame.time_base = number, 1 / self._rate
                container.mux(stream.encode(frame))
                reached((number + 1) / self._count)
            container.mux(stream.encode())


def _join(
    selection: Selection, edit: Edit, counts: Sequence[int], parts: Sequence[Path], out: Path
) -> None:
    with av.open(str(out), "w", "mp4", container_options={"movflags": "+faststart"}) as reel:
        with av.open(str(parts[0])) as first:
            picture = reel.add_stream_from_template(first.streams.video[0])
        packets = [_picture_packets(picture, parts, counts, edit.rate)]
        if _has_sound(edit):
            sound = reel.add_stream("aac", reel_sound.RATE, layout="stereo")
            sound.bit_rate = SOUND_BITS
            packets.append(reel_sound.packets(sound, map(_sound_of, parts)))
        for packet in heapq.merge(*packets, key=lambda each: (each.dts or 0) * each.time_base):
            selection.check()
            reel.mux(packet)


def _picture_packets(
    stream: av.VideoStream, parts: Sequence[Path], counts: Sequence[int], rate: Fraction
) -> Iterator[av.Packet]:
    for part, at in zip(parts, itertools.accumulate(counts, initial=0), strict=False):
        with av.open(str(part)) as container:
            for number, packet in enumerate(each for each in container.demux() if each.size):
                shown = at + round((packet.pts or 0) * packet.time_base * rate)
                packet.stream, packet.time_base, packet.duration = stream, 1 / rate, 1
                packet.pts, packet.dts = shown, at + number - REORDERED_FRAMES
                yield packet
        part.unlink()
