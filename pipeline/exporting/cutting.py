"""Cut a shot into an MP4. Our decoder picks the frames; ffmpeg encodes them and adds the sound."""

import itertools
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Timer

import ffmpeg

from shotseek.extractors.decoders.containers import SAFE
from shotseek.extractors.errors import DecodeError
from shotseek.extractors.frames import Picture, Span
from shotseek.extractors.remote import RemotePath
from shotseek.pipeline.common.errors import ShotseekError
from shotseek.pipeline.exporting.footage import Footage
from shotseek.pipeline.exporting.meter import OnProgress
from shotseek.pipeline.exporting.tracks import MOST_CHANNELS, Track

# ffmpeg is given this long, and more for each frame and for each second of sound to pass over.
PATIENCE_SECONDS, SECONDS_A_MEGAPIXEL, SECONDS_A_SECOND = 60.0, 1.0, 0.2
AAC_FRAME = 1024
# AAC names these in a way that every player knows. Others are mixed to the nearest.
LAYOUTS = "mono|stereo|5.1|7.1"


@dataclass(frozen=True)
class Quality:
    crf: int
    preset: str
    short_side: int | None = None  # at most
    layouts: str = LAYOUTS


FULL = Quality(crf=16, preset="fast")


def find_ffmpeg() -> str:
    if not (program := shutil.which("ffmpeg")):
        raise ShotseekError("Cutting video needs the program ffmpeg, which is not on the PATH.")
    return os.path.abspath(program)


def cut(
    footage: Footage, span: Span, out: Path, quality: Quality, reached: OnProgress | None = None
) -> None:
    if footage.can_seek(span):
        with suppress(DecodeError):
            return _cut(footage, span, out, quality, reached, seek=True)
    _cut(footage, span, out, quality, reached, seek=False)


def _cut(
    footage: Footage,
    span: Span,
    out: Path,
    quality: Quality,
    reached: OnProgress | None,
    seek: bool,
) -> None:
    program, frames = find_ffmpeg(), footage.frames(span, seek)
    size = footage.size(first := next(frames))
    scale = min(1, (quality.short_side or min(size)) / max(1, min(size)))
    width, height = (max(2, round(side * scale) // 2 * 2) for side in size)  # as 4:2:0 needs
    count = footage.frame_count(span)
    streams = [_picture(footage, width, height)]
    if footage.sound is not None:
        streams.append(_sound(footage, span.start, count / float(footage.rate), seek, quality))
    output = ffmpeg.output(
        *streams,
        f"file:{out.absolute()}",  # so that no name is taken for an option or a protocol
        format="mp4",
        vcodec="libx264",
        crf=quality.crf,
        preset=quality.preset,
        acodec="aac",
        movflags="+faststart",
        map_metadata=-1,
        map_chapters=-1,
    )
    command = output.compile([program, "-nostdin", "-loglevel", "error"], overwrite_output=True)
    seconds = PATIENCE_SECONDS + SECONDS_A_SECOND * span.end
    seconds += SECONDS_A_MEGAPIXEL * count * width * height / 1e6

    def pictures() -> Iterator[Picture]:
        for number, frame in enumerate(itertools.chain([first], frames)):
            yield frame.render(width, height)
            if reached:
                reached(number / count)

    if problem := _run(command, footage.path.parent, pictures(), seconds):
        raise ShotseekError(f"ffmpeg could not cut {footage.path}: {problem}")


def _picture(footage: Footage, width: int, height: int) -> ffmpeg.Stream:
    frames = ffmpeg.input(
        "pipe:", format="rawvideo", pix_fmt="yuv420p", s=f"{width}x{height}", framerate=footage.rate
    )
    # Given as the encoder's options, these would make a newer ffmpeg convert the frames.
    tags = {"range": "tv", "color_primaries": "bt709", "color_trc": "bt709"}
    matrix = "smpte170m" if footage.is_bt601 else "bt709"
    return frames.filter("setparams", colorspace=matrix, **tags).filter("setsar", 1)


def _sound(
    footage: Footage, start: float, seconds: float, seek: bool, quality: Quality
) -> ffmpeg.Stream:
    """As long as the picture, with silence where the file has none."""
    tracks = footage.tracks(Span(start, start + seconds))
    lead = min(start, 1.0)  # a decoder needs a run-up
    skip = {"seek_timestamp": 1, "ss": f"{footage.origin + start - lead:.6f}"} if seek else {}
    address, options = footage.ffmpeg_input
    file = ffmpeg.input(address, **SAFE | options, **skip)
    shift = lead if seek else footage.origin + start - min(track.start for track in tracks)
    sound, *others = (_track(file, track, shift, seconds) for track in tracks)
    if others:  # amix takes their mean, but their sum is wanted, as far as it has room
        gain = len(tracks) / max(1, sum(track.peak for track in tracks))
        sound = ffmpeg.filter([sound, *others], "amix", len(tracks)).filter("volume", f"{gain:.3f}")
    sound = sound.filter("aformat", channel_layouts=quality.layouts)
    return sound.filter("asetnsamples", AAC_FRAME, p=0)  # ffmpeg omits this if all is silence


def _track(file: ffmpeg.Stream, track: Track, shift: float, seconds: float) -> ffmpeg.Stream:
    sound = file[f"a:{track.number}"]
    if track.channels > MOST_CHANNELS:
        sound = sound.filter("pan", "stereo|c0<c{}|c1<c{}".format(*track.stereo_pair))
    return (
        sound.filter("asetpts", f"PTS-({shift:.6f})/TB")
        .filter("atrim", start=0)
        .filter("aresample", 48000, first_pts=0, min_hard_comp=0.01, **{"async": 1})
        .filter("apad")
        .filter("atrim", end=f"{seconds:.6f}")
    )


def _run(
    command: list[str], folder: Path, pictures: Iterable[Picture], seconds: float
) -> str | None:
    """What went wrong, if anything did. Complaints go to a file, since a full pipe would block."""
    with tempfile.TemporaryFile() as log:
        cwd = None if isinstance(folder, RemotePath) else folder
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log, cwd=cwd)
        assert process.stdin
        deadline = time.monotonic() + seconds
        (timer := Timer(seconds, process.kill)).start()
        try:
            with suppress(BrokenPipeError), process.stdin as pipe:  # its exit code tells why
                pipe.writelines(picture.data for picture in pictures)
            process.wait()
        finally:
            timer.cancel()
            process.kill()
            process.wait()
        if not process.returncode:
            return None
        log.seek(max(0, log.seek(0, 2) - 2000))
        said = "; ".join(log.read().decode(errors="replace").strip().splitlines()[-3:])
    if time.monotonic() >= deadline:
        return f"it took over {seconds:.0f} s."
    return said or f"it ended with code {process.returncode}."
