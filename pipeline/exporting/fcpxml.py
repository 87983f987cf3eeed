"""A timeline in FCPXML, for Final Cut Pro and DaVinci Resolve."""

from fractions import Fraction
from xml.etree.ElementTree import Element

from shotseek.pipeline.exporting.addresses import as_url
from shotseek.pipeline.exporting.edit import Edit, Event, Media
from shotseek.pipeline.exporting.markup import add, document
from shotseek.pipeline.exporting.selection import Selection

VERSION = "1.9"  # Final Cut Pro 10.4.9's; later versions import it too
CONFORMED_RATES = ("23.98", "24", "25", "29.97", "30", "47.95", "48", "50", "59.94", "60")

Shape = tuple[Fraction, int, int, Fraction]  # the rate, width, height and shape of a pixel


def write_fcpxml(selection: Selection) -> bytes:
    edit, root = Edit(selection), Element("fcpxml", version=VERSION)
    resources = add(root, "resources")
    shapes = dict.fromkeys([(edit.rate, *edit.size, Fraction(1)), *map(_shape, edit.files)])
    ids = {each: f"r{number}" for number, each in enumerate([*shapes, *edit.files], start=1)}
    for shape in shapes:
        _format(resources, ids[shape], shape)
    for media in edit.files:
        _asset(resources, ids[media], ids[_shape(media)], media)
    project = add(
        add(add(root, "library"), "event", name="shotseek"), "project", name=selection.name
    )
    sequence = add(
        project,
        "sequence",
        format="r1",
        duration=_time(edit.events[-1].end, edit.rate),
        tcStart="0s",
        tcFormat="DF" if edit.drops else "NDF",
        audioLayout="stereo",
        audioRate="48k",
    )
    spine = add(sequence, "spine")
    for event in edit.events:
        _clip(spine, event, ids[event.media], ids[_shape(event.media)], edit.rate)
    return document(root)


def _time(frames: int, rate: Fraction) -> str:
    return f"{frames * rate.denominator}/{rate.numerator}s" if frames else "0s"


def _shape(media: Media) -> Shape:
    """Editors turn the picture as its file says, and expect the size that it has then."""
    return media.rate, *media.footage.upright


def _format(resources: Element, id: str, shape: Shape) -> None:
    rate, width, height, pixel = shape
    stretched = {"paspH": pixel.numerator, "paspV": pixel.denominator} if pixel != 1 else {}
    size = {"width": width, "height": height, **stretched}
    add(resources, "format", id=id, frameDuration=_time(1, rate), **size)


def _asset(resources: Element, id: str, format: str, media: Media) -> None:
    footage, sound = media.footage, {}
    if tracks := footage.all_tracks:
        sound = {
            "hasAudio": 1,
            "audioSources": len(tracks),
            "audioChannels": sum(track.channels for track in tracks),
            "audioRate": tracks[0].sample_rate,
        }
    asset = add(
        resources,
        "asset",
        id=id,
        name=media.name,
        start=_time(footage.first_frame, media.rate),
        duration=_time(media.length, media.rate),
        hasVideo=1,
        format=format,
        videoSources=1,
        **sound,
    )
    add(asset, "media-rep", kind="original-media", src=as_url(media.address))


def _clip(spine: Element, event: Event, asset: str, format: str, rate: Fraction) -> None:
    """Its place and length must be whole frames of the timeline. Its start is the file's frame."""
    media, first = event.media, event.media.footage.first_frame
    clip = add(
        spine,
        "asset-clip",
        ref=asset,
        offset=_time(event.at, rate),
        name=media.name,
        start=_time(first + event.start, media.rate),
        duration=_time(event.count, rate),
        format=format,
        tcFormat="DF" if media.footage.counting.drops else "NDF",
    )
    if event.note:
        add(clip, "note", event.note)
    if media.rate != rate:  # or Final Cut would play 25 frames a second as 24, more slowly
        name = f"{float(media.rate):.4g}"
        known = name if name in CONFORMED_RATES else None
        add(clip, "conform-rate", scaleEnabled=0, srcFrameRate=known)
    if event.marked is not None:
        add(
            clip,
            "marker",
            start=_time(first + event.marked, media.rate),
            duration=_time(1, media.rate),
            value=event.marker,
            note=event.note if event.query and event.note else None,
        )
