"""The subtitle tracks inside a video that hold text."""

import codecs
from collections.abc import Callable, Iterator
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Discard, Disposition, Stream

from shotseek.extractors import vitals
from shotseek.extractors.decoders import containers, passing
from shotseek.extractors.decoders.packets import MP4
from shotseek.extractors.text.cues import Track
from shotseek.extractors.text.languages import language_code
from shotseek.extractors.text.markup import Line, plain_lines, substation_lines, tagged_lines
from shotseek.extractors.text.screens import Screen, cues_of

FIELDS_BEFORE_TEXT = 8  # in a SubStation event as Matroska keeps it


def _tagged(data: bytes) -> list[Line]:
    return tagged_lines(data.decode(errors="replace"))


def _substation(data: bytes) -> list[Line]:
    return substation_lines(data.decode(errors="replace").split(",", FIELDS_BEFORE_TEXT)[-1])


def _timed_text(data: bytes) -> list[Line]:
    """MP4's: the text's length, the text, then its styles."""
    text = data[2 : 2 + int.from_bytes(data[:2])]
    encoding = "utf-16" if text.startswith(codecs.BOM_UTF16_BE) else "utf-8"
    return plain_lines(text.decode(encoding, errors="replace"))


# FFmpeg's own decoders would drop the words' times, and whatever stands in angle brackets.
READERS: dict[str, Callable[[bytes], list[Line]]] = {
    "ass": _substation,
    "mov_text": _timed_text,
    "srt": _tagged,
    "ssa": _substation,
    "subrip": _tagged,
    "text": _tagged,
    "webvtt": _tagged,
}


def read_tracks(path: Path) -> list[Track]:
    """Those with any words, the default one first. Of a damaged file, what precedes the damage."""
    with containers.decode_errors(), containers.open_file(path, containers.HEADER_ONLY) as header:
        if not _text_streams(header):
            return []
    with containers.open_video(path) as (container, video):
        streams = _text_streams(container)
        screens: dict[int, list[Screen]] = {stream.index: [] for stream in streams}
        # An MP4 file's index leads straight to the text. Others are read through in any case,
        # and their pictures' packets are signs of life where nothing is said for long.
        wanted = streams if container.format.name == MP4 else [*streams, video]
        origin = None
        for packet in _packets(path, container, wanted):
            start = float((packet.pts or 0) * packet.time_base)
            if packet.stream_index in screens:
                end = start + float((packet.duration or 0) * packet.time_base)
                lines = READERS[packet.stream.codec_context.name](bytes(packet))
                screens[packet.stream_index].append(Screen(start, end, lines))
            elif origin is None and packet.is_keyframe:  # nothing before it can be shown
                origin = start
        if origin is None:
            origin = float((video.start_time or 0) * (video.time_base or 0))
        tracks = (
            Track(cues_of(screens[stream.index], origin), language_code(stream.language or ""))
            for stream in streams
        )
        return [track for track in tracks if track.cues]


def _text_streams(container: InputContainer) -> list[Stream]:
    streams: list[Stream] = [
        stream
        for stream in container.streams.subtitles
        if stream.codec_context and stream.codec_context.name in READERS
    ]
    return sorted(streams, key=lambda stream: not stream.disposition & Disposition.default)


def _packets(path: Path, container: InputContainer, wanted: list[Stream]) -> Iterator[av.Packet]:
    for stream in container.streams:
        if stream not in wanted:
            stream.discard = Discard.all
    try:
        for packet in container.demux(wanted):
            vitals.step(path)
            if packet.size and packet.pts is not None:
                yield packet
    except av.FFmpegError as error:  # decoding the pictures reports the file's own damage
        if passing.may_pass(error):
            passing.check_lasts(error, path)
    except IndexError:  # PyAV, at the end of a file in which a stream appeared midway
        return
