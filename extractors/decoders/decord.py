"""decord as a decoder. It runs in a child process, because it can crash beside CUDA."""

import importlib.util
import os
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from shotseek.extractors import dvd
from shotseek.extractors.decoders.clock import Clock
from shotseek.extractors.errors import DecodeError, ExtractorError, PassingError
from shotseek.extractors.frames import Frame, Picture
from shotseek.extractors.remote import RemotePath
from shotseek.operating_system import CODE_FOLDER

HEADER = struct.Struct("<ddII")  # a frame's stamp, duration, width and height; its pixels follow
NO_STAMP = -1e9  # seconds; FFmpeg marks a missing stamp with the lowest number that it has


class DecordReader:
    decoded_by = "decord"

    def __init__(self, path: Path) -> None:
        if importlib.util.find_spec("decord") is None:
            raise ExtractorError("decord is not installed: install shotseek's `decord` extra.")
        self.damage: str | None = None
        self._path = path

    def __iter__(self) -> Iterator[Frame]:
        command = [sys.executable, "-m", __name__]
        clock, any_frame = Clock(), False
        with (
            _on_disk(self._path) as file,
            tempfile.TemporaryFile() as log,
            subprocess.Popen(
                [*command, file], stdout=subprocess.PIPE, stderr=log, cwd=CODE_FOLDER
            ) as child,
        ):
            assert child.stdout is not None
            while len(header := child.stdout.read(HEADER.size)) == HEADER.size:
                stamp, duration, width, height = HEADER.unpack(header)
                if len(data := child.stdout.read(width * height * 3)) < width * height * 3:
                    break
                render = partial(_resize, Image.frombytes("RGB", (width, height), data))
                any_frame = True
                yield Frame(
                    clock.time(stamp, duration), duration, width / height, render, lines=height
                )
            if child.wait():
                log.seek(0)
                last_line = log.read().decode(errors="replace").strip().rpartition("\n")[2]
                self.damage = f"stopped decord: {last_line[-200:] or child.returncode}"
        if not any_frame:
            raise DecodeError(self.damage or "has no frames")


@contextmanager
def _on_disk(path: Path) -> Iterator[str]:
    """decord cannot read by range, so it gets a copy of a remote video."""
    if not isinstance(path, RemotePath):
        yield str(path.absolute())
        return
    with tempfile.NamedTemporaryFile(suffix=path.suffix) as copy:
        try:
            shutil.copyfileobj(dvd.open_bytes(path), copy)
            copy.flush()
        except OSError as error:
            raise PassingError.of(error) from error
        yield copy.name


def _resize(picture: Image.Image, width: int, height: int) -> Picture:
    return np.array(picture.resize((width, height), Image.Resampling.BILINEAR))


def _write_frames(path: str) -> None:
    import decord

    if len(parts := dvd.parts_of(Path(path))) > 1:
        os.chdir(parts[0].parent)
        path = dvd.concat_address(parts)
    video = decord.VideoReader(path)
    usual_duration = 1 / video.get_avg_fps()
    times = video.get_frame_timestamp(range(len(video)))
    if times.min() < NO_STAMP:  # as for AVI with B-frames; decord sorts them, so none is of use
        times = (np.arange(len(video))[:, None] + [0, 1]) * usual_duration
    for start, end in times.tolist():
        picture = video.next().asnumpy()
        height, width, _ = picture.shape
        duration = end - start if end > start else usual_duration
        # decord's times are float32; rounding puts them back on the frame's exact edge.
        sys.stdout.buffer.write(HEADER.pack(round(start, 5), duration, width, height))
        sys.stdout.buffer.write(picture.tobytes())


if __name__ == "__main__":
    _write_frames(sys.argv[1])
