"""A selection in whole frames: what every timeline, reel and folder of clips is made from."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from shotseek.extractors.frames import Span
from shotseek.pipeline.common.results import Hit
from shotseek.pipeline.exporting.dvd_files import first_frames, pieces
from shotseek.pipeline.exporting.footage import Footage, open_footage
from shotseek.pipeline.exporting.rates import NTSC, tidy, timeline_rate
from shotseek.pipeline.exporting.selection import Selection

Trait = TypeVar("Trait", bound=Hashable)


@dataclass(frozen=True)
class Take:
    """A pick's frames in its video. All count from the video's first frame, at its own rate."""

    hit: Hit  # with its handles
    footage: Footage  # closed, so only its facts can be used
    start: int
    stop: int
    picked: int  # where the pick itself starts, after the handle

    @property
    def span(self) -> Span:
        return Span(float(self.start / self.footage.rate), float(self.stop / self.footage.rate))

    @property
    def seconds(self) -> Fraction:
        return (self.stop - self.start) / self.footage.rate


@dataclass(frozen=True)
class Media:
    """A file that an editor opens."""

    name: str
    address: str
    footage: Footage
    length: int  # in frames

    @property
    def rate(self) -> Fraction:
        return tidy(self.footage.rate)


@dataclass(frozen=True)
class Event:
    """A clip on the timeline."""

    hit: Hit
    media: Media
    start: int  # this and the next two count the file's frames, from its first
    stop: int
    marked: int | None  # the frame that has the marker, if one does
    at: int  # this and the next two count the timeline's frames
    count: int
    skipped: int  # of the file, for formats that count its frames at the timeline's rate
    query: str
    note: str

    @property
    def end(self) -> int:
        return self.at + self.count

    @property
    def marker(self) -> str:
        return self.query or self.note

    def marker_offset(self, rate: Fraction) -> int:
        """From the clip's start, in the frames of a timeline with that rate."""
        frame = math.ceil((self.marked or self.start) / self.media.rate * rate)
        return max(0, min(frame - self.skipped, self.count - 1))


class Edit:
    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self.takes = list(_takes(selection))
        usual = self._most_seen(lambda footage: timeline_rate(tidy(footage.rate)))
        self.rate = selection.options.exact_rate or usual

    def _most_seen(self, trait: Callable[[Footage], Trait]) -> Trait:
        seconds: dict[Trait, Fraction] = defaultdict(Fraction)
        for take in self.takes:
            seconds[trait(take.footage)] += take.seconds
        return max(seconds, key=seconds.__getitem__)

    @cached_property
    def size(self) -> tuple[int, int]:
        """Upright, with square pixels, and even."""
        given = self._selection.options.sides
        width, height = given or self._most_seen(lambda footage: footage.shown_size)
        return max(2, width // 2 * 2), max(2, height // 2 * 2)

    @cached_property
    def drops(self) -> bool:
        """Whether the timeline has drop-frame timecode: it does if most of its shots do."""
        votes = Counter(take.footage.counting.drops for take in self.takes)
        return self.rate in (30 * NTSC, 60 * NTSC) and votes[True] > votes[False]

    def by_video(self) -> Iterator[tuple[Path, list[tuple[int, Take]]]]:
        """Each take with its place. A video's come in time order, so that one pass serves all."""
        placed = defaultdict(list)
        for place, take in enumerate(self.takes):
            placed[take.footage.path].append((place, take))
        for path, takes in placed.items():
            yield path, sorted(takes, key=lambda pair: pair[1].start)

    @cached_property
    def events(self) -> list[Event]:
        selection, events, at = self._selection, [], 0
        firsts: dict[Path, dict[Path, int]] = {}
        files: dict[Path, Media] = {}
        for take in self.takes:
            footage, hit = take.footage, take.hit
            if footage.path not in firsts:
                firsts[footage.path] = first_frames(footage.path, float(footage.rate))
            seconds = max(footage.seconds, selection.video_files.shots.last_end(hit.shot))
            length = max(round(seconds * footage.rate), take.stop)
            query, note = selection.query_of(hit), selection.note_of(hit)
            for piece in pieces(firsts[footage.path], take.start, take.stop - take.start, length):
                if piece.path not in files:
                    files[piece.path] = self._media(take, piece.path, piece.length)
                media, stop = files[piece.path], piece.start + piece.count
                marked = take.picked - firsts[footage.path][piece.path]
                has_marker = (query or note) and piece.start <= marked < stop
                skipped, count = self._conformed(media, piece.start, stop)
                frames = (piece.start, stop, marked if has_marker else None)
                events.append(Event(hit, media, *frames, at, count, skipped, query, note))
                at += count
        return events

    @property
    def files(self) -> list[Media]:
        return list(dict.fromkeys(event.media for event in self.events))

    def _media(self, take: Take, file: Path, length: int) -> Media:
        folder, _, name = str(take.hit.path).rpartition("/")
        name = name if file == take.footage.path else file.name  # a later file of a DVD title
        return Media(name, self._selection.address(f"{folder}/{name}"), take.footage, length)

    def _conformed(self, media: Media, start: int, stop: int) -> tuple[int, int]:
        """The timeline's frames that start within the file's, so that none shows another shot."""
        ratio = self.rate / media.rate
        skipped = math.ceil(start * ratio)
        count = min(math.ceil(stop * ratio) - skipped, math.floor((media.length - start) * ratio))
        return skipped, max(1, count)


def _takes(selection: Selection) -> Iterator[Take]:
    opened: dict[Path, Footage] = {}
    for pick, hit in zip(selection.picks, selection.hits, strict=True):
        selection.check()
        path, span = selection.video_files.locate(hit)
        if path not in opened:
            with open_footage(path) as opened[path]:
                pass
        footage = opened[path]
        start, stop, picked = (round(time * footage.rate) for time in (*span, pick.start or 0))
        if stop <= start:  # a pick of less than a frame is the frame that its middle lies in
            stop = (start := int(sum(span) / 2 * footage.rate)) + 1
        yield Take(hit, footage, start, stop, min(max(start, picked), stop - 1))
