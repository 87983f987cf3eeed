"""A timeline in Final Cut Pro 7's XML, which is what Premiere Pro imports."""

import math
from collections import Counter
from fractions import Fraction
from typing import NamedTuple
from xml.etree.ElementTree import Element

from shotseek.pipeline.exporting.addresses import as_url
from shotseek.pipeline.exporting.edit import Edit, Event, Media
from shotseek.pipeline.exporting.markup import add, add_each, document
from shotseek.pipeline.exporting.rates import nearest_timebase
from shotseek.pipeline.exporting.selection import Selection
from shotseek.pipeline.formats.timecodes import Counting

# The format has only names for the shapes of pixels. They go by the size that is stored.
STANDARD_DEFINITION = {480: "NTSC-601", 486: "NTSC-601", 576: "PAL-601"}
HIGH_DEFINITION = ((960, 720), (1280, 1080), (1440, 1080))


class Lane(NamedTuple):
    """A sound track of the timeline. Each holds one channel, so stereo takes a pair."""

    is_mono: bool
    number: int  # among the pairs, or among the mono tracks
    side: int


def write_xmeml(selection: Selection) -> bytes:
    edit, root = Edit(selection), Element("xmeml", version="4")
    sequence = add(root, "sequence", id="sequence-1", explodedTracks="true")
    add_each(sequence, name=selection.name, duration=edit.events[-1].end)
    _rate(sequence, edit.rate)
    _timecode(sequence, edit.rate, 0, Counting.at(edit.rate, edit.drops))
    _Tracks(add(sequence, "media"), edit).fill()
    for event in edit.events:  # Premiere shows these on the timeline, and a clip's in its source
        _marker(sequence, event, event.at + event.marker_offset(edit.rate))
    # Turning it here would turn it twice in an editor that heeds the file.
    if turned := [media.name for media in edit.files if media.footage.is_on_its_side]:
        selection.tell(
            f"Some videos, such as {turned[0]}, are stored on their side. "
            "If Premiere Pro shows them so, set their Rotation; their scale is right already."
        )
    return document(root)


class _Tracks:
    def __init__(self, media: Element, edit: Edit) -> None:
        self._edit = edit
        self._file_ids: dict[Media, str] = {}
        self._clips = Counter[int]()  # on each track so far; the picture's is number 0
        video = add(media, "video")
        _picture(add(video, "format"), edit.rate, *edit.size, Fraction(1))
        self._tracks = [add(video, "track")]
        self._lanes = sorted({lane for file in edit.files for lane in _lanes(file)})
        if self._lanes:
            audio = add_each(add(media, "audio"), numOutputChannels=2)
            _samples(add(audio, "format"), 48000)
            self._tracks += [_sound_track(audio, lane) for lane in self._lanes]

    def fill(self) -> None:
        for event in self._edit.events:
            lanes = _lanes(event.media)
            tracks = [0, *(1 + self._lanes.index(lane) for lane in lanes)]
            self._clips.update(tracks)
            picture, *sounds = items = [self._item(event, track) for track in tracks]
            _fit(picture, event.media, self._edit.size)
            _marker(picture, event, event.skipped + event.marker_offset(self._edit.rate))
            for channel, (item, lane) in enumerate(zip(sounds, lanes, strict=True), start=1):
                item.set("premiereChannelType", "mono" if lane.is_mono else "stereo")
                add_each(add(item, "sourcetrack"), mediatype="audio", trackindex=channel)
            for item in items if sounds else ():
                self._link(item, tracks)
        for track, lane in zip(self._tracks[1:], self._lanes, strict=True):
            if not lane.is_mono:
                add(track, "outputchannelindex", 1 + lane.side)

    def _id(self, track: int) -> str:
        return f"clipitem-{track}-{self._clips[track]}"

    def _item(self, event: Event, track: int) -> Element:
        """Premiere and Resolve read `in` and `out` at the timeline's rate, whatever the file's."""
        media, rate = event.media, self._edit.rate
        item = add(self._tracks[track], "clipitem", id=self._id(track))
        add_each(item, name=media.name, enabled=True, duration=_length(media, rate))
        _rate(item, rate)
        add_each(item, start=event.at, end=event.end)
        add_each(item, **{"in": event.skipped, "out": event.skipped + event.count})
        is_new = media not in self._file_ids
        id = self._file_ids.setdefault(media, f"file-{len(self._file_ids) + 1}")
        file = add(item, "file", id=id)
        if is_new:
            _describe(file, media)
        return item

    def _link(self, item: Element, tracks: list[int]) -> None:
        """So that picture and sound move together."""
        for track in tracks:
            link = add_each(add(item, "link"), linkclipref=self._id(track))
            kind = "audio" if track else "video"
            add_each(link, mediatype=kind, trackindex=track or 1, clipindex=self._clips[track])
            if track and not (lane := self._lanes[track - 1]).is_mono:
                add(link, "groupindex", 1 + lane.number)


def _lanes(media: Media) -> list[Lane]:
    """One for each of its channels, in the file's order."""
    lanes, pairs, singles = [], 0, 0
    for track in media.footage.all_tracks:
        if track.channels == 2:
            lanes += [Lane(False, pairs, side) for side in (0, 1)]
            pairs += 1
        else:
            lanes += [Lane(True, singles + channel, 0) for channel in range(track.channels)]
            singles += track.channels
    return lanes


def _sound_track(audio: Element, lane: Lane) -> Element:
    return add(
        audio,
        "track",
        currentExplodedTrackIndex=lane.side,
        totalExplodedTrackCount=1 if lane.is_mono else 2,
        premiereTrackType="Mono" if lane.is_mono else "Stereo",
    )


def _length(media: Media, rate: Fraction) -> int:
    return math.ceil(media.length / media.rate * rate)


def _rate(parent: Element, rate: Fraction) -> None:
    add_each(add(parent, "rate"), timebase=round(rate), ntsc=rate.denominator > 1)


def _timecode(parent: Element, rate: Fraction, frame: int, counting: Counting) -> None:
    _rate(timecode := add(parent, "timecode"), rate)
    shown = "DF" if counting.drops else "NDF"
    add_each(timecode, string=counting.timecode(frame), frame=frame, displayformat=shown)


def _describe(file: Element, media: Media) -> None:
    footage, rate = media.footage, nearest_timebase(media.rate)
    url = as_url(media.address).replace("file:///", "file://localhost/", 1)
    _rate(add_each(file, name=media.name, pathurl=url), rate)
    add(file, "duration", _length(media, rate))
    _timecode(file, rate, footage.first_frame, footage.counting)
    held = add(file, "media")
    _picture(add(held, "video"), rate, *footage.upright)
    for track in footage.all_tracks:
        _samples(audio := add(held, "audio"), track.sample_rate)
        add(audio, "channelcount", track.channels)


def _samples(parent: Element, sample_rate: int) -> None:
    add_each(add(parent, "samplecharacteristics"), depth=16, samplerate=sample_rate)


def _picture(parent: Element, rate: Fraction, width: int, height: int, pixel: Fraction) -> None:
    """A shape of pixel that has no name is left for the editor to read from the file."""
    _rate(picture := add(parent, "samplecharacteristics"), rate)
    add_each(picture, width=width, height=height)
    if pixel == 1:
        add_each(picture, anamorphic=False, pixelaspectratio="square")
    elif (width, height) in HIGH_DEFINITION:
        add_each(picture, anamorphic=False, pixelaspectratio=f"HD-({width}x{height})")
    elif width in (704, 720) and (name := STANDARD_DEFINITION.get(height)):
        add_each(picture, anamorphic=width * pixel / height > 1.5, pixelaspectratio=name)


def _fit(item: Element, media: Media, size: tuple[int, int]) -> None:
    """Premiere crops a picture that is larger than the timeline's, unless it is given a scale."""
    percent = 100 * min(
        ours / its for ours, its in zip(size, media.footage.shown_size, strict=True)
    )
    if abs(percent - 100) > 0.5:
        effect = add_each(add(add(item, "filter"), "effect"), name="Basic Motion", effectid="basic")
        add_each(effect, effectcategory="motion", effecttype="motion", mediatype="video")
        scale = add_each(add(effect, "parameter"), parameterid="scale", name="Scale")
        add_each(scale, valuemin=0, valuemax=max(1000, math.ceil(percent)), value=f"{percent:.6g}")


def _marker(parent: Element, event: Event, frame: int) -> None:
    if event.marked is not None:
        marker = add_each(add(parent, "marker"), name=event.marker, comment=event.note)
        add_each(marker, **{"in": frame, "out": -1})
