"""What an MP4 or QuickTime file's header holds that FFmpeg does not pass on."""

import io
import itertools
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO
from xml.etree.ElementTree import ParseError

from defusedxml import ElementTree

MOST_BOXES = 1000  # side by side
MOST_BYTES = 1 << 18  # of a box's content
SONY_ZONE = re.compile(rb"\AUSMT.{12}.{4}MTDT.*?\0\x0c\0\0\0\x0b.{4}(..)", re.S)
GOPRO_ZONE = re.compile(rb"TZONs\x02\0\x01(..)", re.S)


def makers_tags(file: BinaryIO) -> dict[str, str]:
    """Under the names that FFmpeg gives such tags, and `utc_offset` as +hhmm."""
    tags = _gopro(file) | _sony(file)
    if model := _text(_first(file, b"moov", b"udta", b"CNMN")):  # Canon's
        tags["model"] = model
    return {name: value for name, value in tags.items() if value}


def is_on_its_side(file: BinaryIO, track_id: int) -> bool:
    for header in _contents(file, b"moov", b"trak", b"tkhd"):
        id_at, matrix_at = (20, 52) if header.startswith(b"\1") else (12, 40)
        if int.from_bytes(header[id_at : id_at + 4]) == track_id and len(header) > matrix_at + 8:
            along, across = struct.unpack_from(">2i", header, matrix_at)
            return abs(across) > abs(along)
    return False


def timecode_rate(file: BinaryIO) -> float | None:
    """That of its first timecode track, which need not be its video's."""
    for entries in _contents(file, b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd"):
        if entries[12:16] == b"tmcd" and len(entries) >= 40:
            ticks, of_frame = struct.unpack_from(">2I", entries, 32)
            return ticks / of_frame if of_frame else None
    return None


def _gopro(file: BinaryIO) -> dict[str, str]:
    firmware = re.match(rb"HD(\d)\.|H\d\d\.", _first(file, b"moov", b"udta", b"FIRM"))
    settings = _first(file, b"moov", b"udta", b"GPMF")
    if not firmware and not settings:
        return {}
    tags = {"make": "GoPro"}
    if model := re.search(rb"MINFc...([^\0]{1,32})", settings, re.S):
        tags["model"] = _text(model[1])
    elif firmware and firmware[1]:  # older ones name only their generation
        tags["model"] = f"HERO{_text(firmware[1])}"
    return tags | _zone(GOPRO_ZONE.search(settings))


def _sony(file: BinaryIO) -> dict[str, str]:
    tags = {"make": "Sony"} if _first(file, b"ftyp").startswith(b"XAVC") else {}
    for content in _contents(file, b"moov", b"uuid"):
        tags |= _zone(SONY_ZONE.search(content))
    described = re.search(rb"<NonRealTimeMeta.*</NonRealTimeMeta>", _first(file, b"meta"), re.S)
    if described:
        with suppress(ParseError, ValueError):
            tags |= _sony_description(described[0])
    return tags


def _sony_description(xml: bytes) -> dict[str, str]:
    root = ElementTree.fromstring(xml, forbid_dtd=True)
    tags = {}
    if (date := root.find("{*}CreationDate")) is not None:
        tags["date_recorded"] = date.get("value", "")
    if (device := root.find("{*}Device")) is not None:
        tags |= {"make": device.get("manufacturer", ""), "model": device.get("modelName", "")}
    items = {item.get("name"): item.get("value", "") for item in root.iterfind(".//{*}Item")}
    with suppress(KeyError, ValueError):
        tags["location"] = "".join(
            f"{_degrees(items[name], items[f'{name}Ref']):+.6f}"
            for name in ("Latitude", "Longitude")
        )
    return tags


def _degrees(text: str, side: str) -> float:
    degrees = sum(float(part) / 60**at for at, part in enumerate(re.split("[:;]", text)[:3]))
    return -degrees if side in ("S", "W") else degrees


def _zone(minutes: re.Match[bytes] | None) -> dict[str, str]:
    if not minutes:
        return {}
    east = int.from_bytes(minutes[1], signed=True)
    return {"utc_offset": f"{'-' if east < 0 else '+'}{abs(east) // 60:02}{abs(east) % 60:02}"}


def _text(data: bytes) -> str:
    return data.partition(b"\0")[0].decode(errors="replace")


def _first(file: BinaryIO, *names: bytes) -> bytes:
    return next(_contents(file, *names), b"")


def _contents(file: BinaryIO, *names: bytes) -> Iterator[bytes]:
    """Of each box that is reached by these names, from the outermost in."""
    for start, end in _find(file, names, 0, file.seek(0, io.SEEK_END)):
        file.seek(start)
        yield file.read(min(end - start, MOST_BYTES))


def _find(
    file: BinaryIO, names: tuple[bytes, ...], start: int, end: int
) -> Iterator[tuple[int, int]]:
    if not names:
        yield start, end
        return
    for name, first, last in itertools.islice(_boxes(file, start, end), MOST_BOXES):
        if name == names[0]:
            yield from _find(file, names[1:], first, last)


def _boxes(file: BinaryIO, start: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    """Each one's name, and where its content starts and ends."""
    while start + 8 <= end:
        file.seek(start)
        header = file.read(16)
        size, header_size = int.from_bytes(header[:4]) or end - start, 8
        if size == 1:
            size, header_size = int.from_bytes(header[8:]), 16
        if not header_size <= size <= end - start or header[4:8] == b"moof":
            return
        yield header[4:8], start + header_size, start + size
        start += size
