"""A timeline as a CMX 3600 edit decision list, which Avid and nearly every other editor reads."""

import itertools
import math
import re
import unicodedata
from collections.abc import Iterator
from fractions import Fraction

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.exporting.edit import Edit, Event, Media
from shotseek.pipeline.exporting.markup import as_text
from shotseek.pipeline.exporting.rates import rate_name
from shotseek.pipeline.exporting.selection import Selection
from shotseek.pipeline.formats.timecodes import Counting

MOST_EVENTS, MOST_CHANNELS, REEL_LETTERS, TITLE_LETTERS = 999, 4, 8, 70
RESERVED_REELS = ("AX", "AUX", "BL", "BLK", "BLACK", "BARS")  # they stand for no file
OTHERWISE = "export fewer shots at a time, or as fcpxml, xmeml or otio."


def write_edl(selection: Selection) -> bytes:
    _check_count(len(selection.picks))  # before any video is opened
    edit = Edit(selection)
    _check_count(len(edit.events))
    record = Counting.at(edit.rate, edit.drops)
    if max(max(each.end, each.skipped + each.count) for each in edit.events) >= record.day:
        raise InputError(f"An EDL's timecodes cannot count past 24 hours: {OTHERWISE}")
    reels, mode = _reels(edit.files), record
    lines = [f"TITLE: {_line(selection.name)[:TITLE_LETTERS]}", _mode(record), ""]
    for number, event in enumerate(edit.events, start=1):
        start, source = _source_start(event, edit.rate)
        if source != mode:
            lines.append(_mode(mode := source))
        if start + event.count >= source.day:
            selection.tell(f"Event {number}'s timecode passes midnight, which some editors refuse.")
        times = [*map(source.timecode, (start, start + event.count))]
        times += map(record.timecode, (event.at, event.end))
        tracks = {0: "V", 1: "B"}.get(channels := _channels(event.media), "AA/V")
        lines.append(f"{number:03}  {reels[event.media]:8} {tracks:5} C        {' '.join(times)}")
        if channels > 2:
            lines.append("AUD  3" if channels == 3 else "AUD  3    4")
        lines += [*(f"* {_line(each)}" for each in _comments(event, edit.rate, record)), ""]
    for note in _notes(edit):
        selection.tell(note)
    return "\r\n".join(lines).encode()


def _check_count(events: int) -> None:
    if events > MOST_EVENTS:
        raise InputError(f"An EDL holds {MOST_EVENTS} events at most, not {events:,}: {OTHERWISE}")


def _line(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in as_text(text)).strip()


def _mode(counting: Counting) -> str:
    return "FCM: DROP FRAME" if counting.drops else "FCM: NON-DROP FRAME"


def _channels(media: Media) -> int:
    return sum(track.channels for track in media.footage.all_tracks)


def _source_start(event: Event, rate: Fraction) -> tuple[int, Counting]:
    """Its timecode at the list's rate: the same second, and no less far into it.

    Editors find a frame by its label. Counting by the clock would miss that by 3.6 s in each hour
    where only one of the rates is NTSC's.
    """
    footage = event.media.footage
    own, counting = footage.counting, Counting.at(rate, footage.counting.drops)
    minutes, seconds, frames = own.fields(footage.first_frame + event.start)
    frames = math.ceil(Fraction(frames * counting.labels, own.labels))
    return counting.number(minutes, seconds, frames) % counting.day, counting


def _comments(event: Event, rate: Fraction, record: Counting) -> Iterator[str]:
    media, footage = event.media, event.media.footage
    yield f"FROM CLIP NAME: {media.name}"
    yield f"FROM CLIP: {media.address}"
    yield f"SOURCE FILE: {media.name}"
    if not event.at:  # readers take no comment before the first event
        yield f"LIST RATE: {rate_name(rate)} FPS"
    if media.rate != rate:
        own = (
            footage.counting.timecode(footage.first_frame + n) for n in (event.start, event.stop)
        )
        yield f"SOURCE TIMECODE: {' '.join(own)} AT {rate_name(media.rate)} FPS"
    if event.marked is not None:  # a locator is what Avid calls a marker
        yield f"LOC: {record.timecode(event.at + event.marker_offset(rate))} YELLOW  {event.marker}"
    if event.query:
        yield f"QUERY: {event.query}"
    if event.note:
        yield f"NOTE: {event.note}"


def _reels(files: list[Media]) -> dict[Media, str]:
    """The name that the camera gave the card, or else one from the file's, and no other file's."""
    reels, taken = dict[Media, str](), set(RESERVED_REELS)
    for media in files:
        given = media.footage.reel or media.name.rpartition(".")[0] or media.name
        plain = unicodedata.normalize("NFKD", given).encode("ascii", "ignore").decode().upper()
        name = re.sub("[^A-Z0-9]+", "_", plain).strip("_")[:REEL_LETTERS] or "REEL"
        numbered = (name[: REEL_LETTERS - len(str(n))] + str(n) for n in itertools.count(2))
        if name in (RESERVED_REELS if media.footage.reel else taken):
            name = next(each for each in numbered if each not in taken)
        taken.add(reels.setdefault(media, name))
    return reels


def _notes(edit: Edit) -> Iterator[str]:
    rate = rate_name(edit.rate)
    yield f"An EDL does not state its rate: import it at {rate} frames a second."
    if others := sorted({media.rate for media in edit.files} - {edit.rate}):
        yield (
            f"An EDL has one rate, so the timecodes of the videos at "
            f"{', '.join(map(rate_name, others))} frames a second are counted at {rate}. "
            "A comment gives their own. The other timelines keep each video's rate."
        )
    if any(_channels(media) > MOST_CHANNELS for media in edit.files):
        yield f"An EDL names only the first {MOST_CHANNELS} channels of a video's sound."
