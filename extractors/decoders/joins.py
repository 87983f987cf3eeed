"""Cut a file that was joined with `cat` back into its recordings, as it is read.

FFmpeg fixes a file's streams and codecs when it opens it, so a later recording with others would
be lost. MPEG-TS, MPEG-PS and Ogg can be opened wherever a recording starts.
"""

import itertools
import operator
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol

from shotseek.extractors import dvd

BLOCK_BYTES = 1 << 18
MARGIN_BYTES = 1 << 10  # holds any header that is looked at, and the packets just before it
TS_PACKET_BYTES = 188
# MPEG-1, MPEG-2, MPEG-4, H.264, HEVC, VVC and VC-1
TS_VIDEO_TYPES = frozenset({0x01, 0x02, 0x10, 0x1B, 0x24, 0x33, 0xEA})
REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class Joins(Protocol):
    """Is shown each header of a file in turn."""

    header: re.Pattern[bytes]

    def start(self, data: bytes, at: int) -> int | None:
        """Where a new recording starts, if the header at `at` shows one."""


class TransportJoins:
    """A recording starts where the programmes or their video streams change."""

    # A packet that starts a table. The other fields are only looked ahead to, since a match by
    # chance must not hide a true one.
    header = re.compile(
        rb"G(?=[\x40-\x5f].(?:[\x10-\x1f]\x00[\x00\x02][\xb0-\xb3]|[\x30-\x3f]))", re.S
    )

    def __init__(self) -> None:
        self._programmes: bytes | None = None
        self._videos: dict[bytes, list[bytes]] = {}

    def start(self, data: bytes, at: int) -> int | None:
        table = _table(data[at : at + TS_PACKET_BYTES])
        if table is None:
            return None
        if table[0] == 0:
            before, self._programmes = self._programmes, table[8:]
            if before in (None, self._programmes):
                return None
            self._videos.clear()
            return at
        programme, videos = table[3:5], list(_video_streams(table))
        changed = self._videos.get(programme, videos) != videos
        self._videos[programme] = videos
        if not changed:
            return None
        # The list of programmes, if it comes just before, belongs to the new recording.
        listed = data.rfind(b"G\x40\x00", max(at - MARGIN_BYTES, 0), at)
        return at if listed < 0 else listed


def _table(packet: bytes) -> bytes | None:
    """A whole and current programme list or programme map, less its checksum."""
    payload = packet[4:]
    if payload and packet[3] & 0x20:
        payload = payload[1 + payload[0] :]
    if payload[:2] not in (b"\0\0", b"\0\2") or len(payload) < 13 or not payload[6] & 1:
        return None
    table = payload[1 : 4 + (int.from_bytes(payload[2:4]) & 0xFFF)]
    # MPEG's checksum is zlib's with the bits in the other order.
    return table[:-4] if zlib.crc32(table.translate(REVERSED_BITS)) == 0xFFFFFFFF else None


def _video_streams(table: bytes) -> Iterator[bytes]:
    """The codec and PID of each."""
    at = 12 + (int.from_bytes(table[10:12]) & 0xFFF)
    while at < len(table):
        if table[at] in TS_VIDEO_TYPES:
            yield table[at : at + 3]
        at += 5 + (int.from_bytes(table[at + 3 : at + 5]) & 0xFFF)


class ProgramJoins:
    """A recording starts at a system header whose clock is behind the pack before it."""

    header = re.compile(rb"\x00\x00\x01\xba(?=[\x21-\x2f\x31-\x3f\x44-\x7f].{13})", re.S)

    def __init__(self) -> None:
        self._clock = b""

    def start(self, data: bytes, at: int) -> int | None:
        before, self._clock = self._clock, data[at + 4 : at + 9]
        is_mpeg2 = self._clock[0] & 0x40
        following = at + (14 + (data[at + 13] & 7) if is_mpeg2 else 12)
        if not before or not data.startswith(b"\x00\x00\x01\xbb", following):
            return None
        # The two versions write their clocks differently; within one, the bytes sort by time.
        return at if is_mpeg2 != before[0] & 0x40 or self._clock < before else None


class OggJoins:
    """A recording starts with the first pages of its streams."""

    header = re.compile(rb"OggS\x00[\x00-\x07]")

    def __init__(self) -> None:
        self._was_first = True

    def start(self, data: bytes, at: int) -> int | None:
        before, self._was_first = self._was_first, bool(data[at + 5] & 2)
        return at if self._was_first and not before else None


JOINS: dict[str, type[Joins]] = {"mpegts": TransportJoins, "mpeg": ProgramJoins, "ogg": OggJoins}


class Recording:
    """A file for FFmpeg to read. It cannot seek, so nothing of the next recording shows."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._blocks = filter(None, blocks)
        self._rest = memoryview(b"")

    def read(self, size: int) -> bytes:
        rest = self._rest or memoryview(next(self._blocks, b""))
        self._rest = rest[size:]
        return bytes(rest[:size])


def recordings(path: Path, format_name: str) -> Iterator[Recording]:
    """Each is to be read before the next is asked for."""
    numbered = _numbered_blocks(path, JOINS[format_name]())
    for _, group in itertools.groupby(numbered, operator.itemgetter(0)):
        yield Recording(block for _, block in group)


def _numbered_blocks(path: Path, joins: Joins) -> Iterator[tuple[int, bytes]]:
    """The whole file in blocks, each with the number of its recording."""
    number, data, searched = 0, b"", 0
    with dvd.open_bytes(path) as file:
        while True:
            block = file.read(BLOCK_BYTES)
            data += block
            until = len(data) - MARGIN_BYTES if block else len(data)
            given = 0
            for header in joins.header.finditer(data, searched):
                if header.start() >= until:
                    break
                if (start := joins.start(data, header.start())) is not None and start >= given:
                    yield number, data[given:start]
                    number, given = number + 1, start
            kept = max(given, until - MARGIN_BYTES) if block else len(data)
            yield number, data[given:kept]
            if not block:
                return
            data, searched = data[kept:], max(until - kept, 0)
