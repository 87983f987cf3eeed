"""One video's trip through a decoder: network inputs, thumbnails and shot spans."""

from collections import deque
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from shotseek.extractors import key_frames, limits
from shotseek.extractors.bars import Bars
from shotseek.extractors.detection.glances import glances
from shotseek.extractors.detection.moments import moments
from shotseek.extractors.detection.takes import marked
from shotseek.extractors.frames import Frame, Reader, Span
from shotseek.extractors.full_rate import FullRate
from shotseek.extractors.looks import SMALL, look_at
from shotseek.extractors.output import Input, Output
from shotseek.extractors.sampling import STEP, frame_count
from shotseek.extractors.shots import Sample, Unit, View, sample_given, sample_whole
from shotseek.extractors.thumbnails import thumbnail_of

# A given shot's thumbnail is its second sample if it has one: the first is often still fading in.
THUMBNAIL_POSITION = 1
# Sampling holds half a second of whole frames, so of a faster video some are passed over.
SHORTEST_FRAME_SECONDS = 1 / 300


@dataclass(frozen=True)
class Job:
    path: Path
    shots: Sequence[Span] | Literal["detect", "whole"]
    skip: Mapping[str, Container[int]] = field(default_factory=dict)  # shots, by backbone
    were_detected: bool = False  # then each shot shows what happens in it at its middle


def needs_own_pass(job: Job, views: Collection[View]) -> bool:
    """Whether the shots must be found before they are sampled.

    Clip windows depend on a shot's length. The full rate counts from a shot's start, of which
    detection is sure only seconds later.
    """
    return (job.shots == "detect" and "frame" in views) or (
        isinstance(job.shots, str) and "clip" in views
    )


class VideoPass:
    """Iterating yields the networks' inputs, and fills in the rest of `output`."""

    def __init__(
        self, job: Job, reader: Reader, output: Output, reached: Callable[[float], None]
    ) -> None:
        self._job, self._reader, self._output, self._reached = job, reader, output, reached
        self._end = 0.0

    def inputs(self) -> Iterator[Input]:
        shots, output, views = self._job.shots, self._output, self._output.framings
        goes_first = needs_own_pass(self._job, views)
        frames = self._frames(report=not goes_first)
        if shots == "detect":
            yield from self._detected(frames, choose=not goes_first)
        elif shots == "whole":
            yield from self._sampled(sample_whole(frames), () if goes_first else views, [])
            output.spans = [Span(0.0, self._end)]
        else:
            output.spans = shots
        if isinstance(shots, str) and not goes_first:
            return
        units: list[Unit] = ["frame", "clip"] if "clip" in views else ["frame"]
        frames, spans = self._frames(), output.spans
        yield from self._sampled(sample_given(frames, spans, units), views, spans)
        deque(frames, maxlen=0)  # damage shows only at the end
        if late := sum(span.start >= self._end for span in spans):
            note = f"ends at {self._end:.1f} s, so its last frame stands in for {late} of its shots"
            output.damage = "; ".join(filter(None, [output.damage, note]))

    def _frames(self, report: bool = True) -> Iterator[Frame]:
        due = 0.0
        for frame in self._reader:
            limits.check_seconds(end := frame.time + frame.duration)
            self._reached(end if report else 0.0)  # also the caller's chance to stop us
            if frame.time >= due:
                due, self._end = frame.time + SHORTEST_FRAME_SECONDS, end
                yield frame
        self._output.damage = self._reader.damage
        self._output.decoded_by = self._reader.decoded_by

    def _detected(self, frames: Iterable[Frame], choose: bool) -> Iterator[Input]:
        """With `choose`, this pass also gives the key frames and the thumbnails."""
        self._output.spans = spans = list[Span]()
        framings = self._output.framings.get("key frame", ()) if choose else ()
        for shot, moment in enumerate(moments(marked(glances(frames, framings)))):
            limits.check_shots(shot + 1)
            spans.append(moment.span)
            if choose:
                yield from key_frames.of_moment(self._output, shot, *moment)

    def _sampled(
        self,
        samples: Iterable[tuple[Sample, Frame]],
        views: Collection[View],
        spans: Sequence[Span],
    ) -> Iterator[Input]:
        """Given shots may overlap. With no `spans`, the one shot ends with the samples."""
        output, full_rate, bars = self._output, FullRate(self._output), Bars()
        choosing: dict[int, key_frames.KeyFrames] = {}
        looked_at: Frame | None = None
        for sample, frame in samples:
            unit, shot, position = sample
            if unit in views:
                yield from full_rate.add(sample, frame)
            if unit == "clip":
                continue
            last = frame_count(spans[shot]) - 1 if spans else None
            if "key frame" in views:
                if frame is not looked_at:
                    looked_at = frame
                    look = look_at(
                        frame, frame.render(*SMALL), bars, output.framings["key frame"], STEP
                    )
                yield from choosing.setdefault(shot, key_frames.KeyFrames(output, shot)).add(look)
                if position == last:
                    yield from choosing.pop(shot).choose()
            elif _is_thumbnail(position, last, self._job.were_detected):
                output.set_thumbnail(shot, thumbnail_of(frame))
        for each in choosing.values():
            yield from each.choose()


def _is_thumbnail(position: int, last: int | None, in_middle: bool) -> bool:
    if last is None:  # the later one replaces the earlier
        return position <= THUMBNAIL_POSITION
    return position == ((last + 1) // 2 if in_middle else min(THUMBNAIL_POSITION, last))
