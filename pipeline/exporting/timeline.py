"""Shots end to end on an OpenTimelineIO timeline, which refers to the original files."""

import json
from pathlib import Path

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from shotseek.operating_system import desktop_path
from shotseek.pipeline.common.results import Hit
from shotseek.pipeline.exporting.dvd_files import Piece, first_frames, pieces
from shotseek.pipeline.exporting.footage import Footage, open_footage
from shotseek.pipeline.exporting.selection import Selection
from shotseek.pipeline.formats.hit_tables import further_columns


def write_timeline(selection: Selection) -> bytes:
    video_files, hits, name = selection.video_files, selection.hits, selection.out.stem
    picture = otio.schema.Track("V1", kind=otio.schema.TrackKind.Video)
    sound = otio.schema.Track("A1", kind=otio.schema.TrackKind.Audio)
    opened: dict[Path, Footage] = {}
    firsts: dict[Path, dict[Path, int]] = {}
    for hit in hits:
        path, span = video_files.locate(hit)
        if path not in opened:
            with open_footage(path) as opened[path]:
                firsts[path] = first_frames(path, float(opened[path].rate))
        footage = opened[path]
        seconds = max(footage.seconds, video_files.shots.last_end(hit.shot))
        start, length = (round(time * footage.rate) for time in (span.start, seconds))
        for piece in pieces(firsts[path], start, footage.frame_count(span), length):
            picture.append(clip := _clip(hit, footage, piece))
            silent = footage.sound is None
            sound.append(otio.schema.Gap(duration=clip.duration()) if silent else clip.clone())
    has_sound = any(footage.sound is not None for footage in opened.values())
    timeline = otio.schema.Timeline(_text(name), [picture, sound] if has_sound else [picture])
    timeline.global_start_time = RationalTime(0, picture[0].duration().rate)
    return otio.adapters.write_to_string(timeline).encode()


def _clip(hit: Hit, footage: Footage, piece: Piece) -> otio.schema.Clip:
    """Editors find a frame by the file's own timecode, so the ranges start from that."""
    rate = float(footage.rate)
    first = RationalTime(footage.first_frame, rate)
    whole = TimeRange(first, RationalTime(piece.length, rate))
    media = otio.schema.ExternalReference(_address(piece.path), whole)
    media.name = _text(piece.path.name)
    ours = {"shot": _text(hit.shot), "video": _text(hit.video), "key": hit.key, "score": hit.score}
    theirs = {
        _text(name): _text(value if isinstance(value, str) else json.dumps(value))
        for name, value in further_columns(hit).items()
    }
    return otio.schema.Clip(
        media.name,  # some editors relink by it
        media,
        TimeRange(first + RationalTime(piece.start, rate), RationalTime(piece.count, rate)),
        {"shotseek": ours} | ({"columns": theirs} if theirs else {}),
    )


def _address(path: Path) -> str:
    """DaVinci Resolve refuses a file:// URL, but only that can hold a name that is not text."""
    known = desktop_path(path)
    return str(known) if _text(str(known)) == str(known) else known.as_uri()


def _text(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()
