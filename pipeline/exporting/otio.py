"""A timeline in OpenTimelineIO's own format."""

import json

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from shotseek.pipeline.exporting.addresses import as_url
from shotseek.pipeline.exporting.edit import Edit, Event
from shotseek.pipeline.exporting.markup import as_text
from shotseek.pipeline.exporting.selection import Selection
from shotseek.pipeline.formats.hit_tables import further_columns


def write_otio(selection: Selection) -> bytes:
    edit = Edit(selection)
    picture = otio.schema.Track("V1", kind=otio.schema.TrackKind.Video)
    sound = otio.schema.Track("A1", kind=otio.schema.TrackKind.Audio)
    for event in edit.events:
        clip, silent = _clip(event), event.media.footage.sound is None
        sound.append(otio.schema.Gap(duration=clip.duration()) if silent else clip.clone())
        if event.marked is not None:
            clip.markers.append(_marker(event, event.marked))
        picture.append(clip)
    has_sound = any(media.footage.sound is not None for media in edit.files)
    tracks = [picture, sound] if has_sound else [picture]
    timeline = otio.schema.Timeline(as_text(selection.name), tracks)
    timeline.global_start_time = RationalTime(0, float(edit.rate))
    return otio.adapters.write_to_string(timeline).encode()


def _range(event: Event, start: int, count: int) -> TimeRange:
    """Editors find a frame by the file's own timecode, so the ranges start from that."""
    first, rate = event.media.footage.first_frame, float(event.media.rate)
    return TimeRange(RationalTime(first + start, rate), RationalTime(count, rate))


def _clip(event: Event) -> otio.schema.Clip:
    hit, address = event.hit, event.media.address
    # DaVinci Resolve refuses a file:// URL, but only that can hold a name that is not text.
    address = address if as_text(address) == address else as_url(address)
    media = otio.schema.ExternalReference(address, _range(event, 0, event.media.length))
    media.name = as_text(event.media.name)
    names = {"shot": as_text(hit.shot), "video": as_text(hit.video)}
    ours = names | {"key": hit.key, "score": hit.score}
    theirs = {
        as_text(name): as_text(value if isinstance(value, str) else json.dumps(value))
        for name, value in further_columns(hit).items()
    }
    return otio.schema.Clip(
        media.name,  # some editors relink by it
        media,
        _range(event, event.start, event.stop - event.start),
        {"shotseek": ours} | ({"columns": theirs} if theirs else {}),
    )


def _marker(event: Event, frame: int) -> otio.schema.Marker:
    name, colour = as_text(event.marker), otio.schema.MarkerColor.YELLOW
    return otio.schema.Marker(name, _range(event, frame, 0), colour, comment=as_text(event.note))
