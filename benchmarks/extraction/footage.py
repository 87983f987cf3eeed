"""Real video made to look like V3C1: 720p H.264 files, with shots as long as V3C1's are."""

import csv
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import Colorspace

RATE = 25
LEAST_SECONDS = 2  # of what is left of a source, to make a file of it


def frames_of(path: Path, height: int) -> Iterator[av.VideoFrame]:
    """At RATE frames a second, in BT.709."""
    with av.open(str(path)) as container:
        container.streams.video[0].thread_type = "AUTO"
        count = 0
        for frame in container.decode(video=0):
            scaled = frame.reformat(
                height * 16 // 9, height, "yuv420p", dst_colorspace=Colorspace.ITU709
            )
            while count <= frame.time * RATE:
                yield scaled
                count += 1


def encode(frames: Iterable[av.VideoFrame], path: Path, height: int) -> int:
    """Says how many there were."""
    count = 0
    with av.open(str(path), "w") as container:
        options = {"preset": "veryfast", "crf": "20", "colorspace": "bt709", "g": "75"}
        stream = container.add_stream("libx264", RATE, options=options)
        stream.width, stream.height = height * 16 // 9, height
        stream.thread_type = "FRAME"  # slices would be unlike a published file's
        for count, frame in enumerate(frames, start=1):
            frame.pts, frame.time_base = count - 1, 1 / stream.codec_context.framerate
            frame.pict_type = av.video.frame.PictureType.NONE
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return count


class Footage:
    """A folder in V3C's layout."""

    def __init__(self, root: Path, durations: Path, height: int) -> None:
        self.root, self.seconds, self._height = root, 0.0, height
        with durations.open() as file:
            rows = np.array([[float(cell) for cell in row] for row in list(csv.reader(file))[1:]])
        self._lengths, self._shares = rows[:, 0], rows[:, 1] / rows[:, 1].sum()
        self._random, self._numbers = np.random.default_rng(0), itertools.count(1)
        (root / "msb").mkdir(parents=True)

    def add_pieces(self, source: Path, seconds: int, most: int | None) -> None:
        """The source's first pieces of so many seconds, a file each."""
        frames = frames_of(source, self._height)
        for _ in itertools.islice(itertools.count(), most):
            start = list(itertools.islice(frames, LEAST_SECONDS * RATE))
            if len(start) < LEAST_SECONDS * RATE:
                return
            rest = itertools.islice(frames, (seconds - LEAST_SECONDS) * RATE)
            self._add(itertools.chain(start, rest))

    def add_copies(self, sources: Iterable[Path], copies: int) -> None:
        """The sources end to end, in so many files. Each has its own shots, and its own hash."""
        frames = (frame for each in sources for frame in frames_of(each, self._height))
        count = encode(frames, draft := self.root / "draft.mp4", self._height)
        self.add_copies_of(draft, count, copies)
        draft.unlink()

    def add_copies_of(self, encoded: Path, frames: int, copies: int) -> None:
        content = encoded.read_bytes()
        for copy in range(copies):
            # An MP4 box of free space.
            self._new_video(frames).write_bytes(content + b"\0\0\0\x10free%8d" % copy)

    def _add(self, frames: Iterable[av.VideoFrame]) -> None:
        count = encode(frames, draft := self.root / "draft.mp4", self._height)
        draft.rename(self._new_video(count))

    def _new_video(self, frames: int) -> Path:
        name, lines, start = f"{next(self._numbers):05d}", [], 0
        while start < frames:
            length = max(1, round(RATE * self._random.choice(self._lengths, p=self._shares)))
            last = min(start + length, frames) - 1
            lines.append(f"{start}\t{start / RATE}\t{last}\t{last / RATE}\n")
            start = last + 1
        header = "startframe\tstarttime\tendframe\tendtime\n"
        (self.root / "msb" / f"{name}.tsv").write_text(header + "".join(lines))
        (folder := self.root / "videos" / name).mkdir(parents=True)
        self.seconds += frames / RATE
        return folder / f"{name}.mp4"
