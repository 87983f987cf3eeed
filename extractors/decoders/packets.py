"""Read a video stream's packets on past damage, and notice what is lost on the way."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Final

import av
from av.container import InputContainer

from shotseek.extractors.decoders import containers, joins, passing

MP4 = "mov,mp4,m4a,3gp,3g2,mj2"
MISSING = "some frames are missing"
# A demuxer that is lost searches at least this far before it gives an error.
SEARCH_BYTES = 1 << 15
# What a container may spend on headers and padding between two frames, besides a share of the data.
OVERHEAD_BYTES = {"matroska,webm": 200, "flv": 200}
USUAL_OVERHEAD_BYTES, OVERHEAD_SHARE = 1 << 12, 0.25
# Bit rates vary: a hole may have held this many times the seconds that its size suggests.
RATE_SLACK = 4
GAP_FRAMES = 3.5  # a stated rate may count fields, and a frame of film may last three
NEAR_PACKETS = 3  # the signs of one hole or join show within this many packets
AVI_CHUNK_HEADER = 8
ALPHA: Final = "matroska_block_additional"
# The start of another file or fragment, in the formats whose demuxers stop short of it.
MORE_VIDEO = {MP4: rb"\0\0\0.(?:ftyp|mfhd)", "flv": rb"FLV\x01.\0\0\0\x09"}
TAIL_BYTES = 1 << 24


class Packets:
    def __init__(
        self,
        path: Path,
        container: InputContainer,
        stream: av.VideoStream,
        note: Callable[[str], None],
    ) -> None:
        self.longest_hole = 0.0  # seconds
        self._path, self._container, self._stream, self._note = path, container, stream, note
        self._format = container.format.name
        self._spliced = containers.is_spliced(container)
        self._latest = [0] * len(container.streams)  # the highest stamp of each
        self._read = 0  # bytes in the packets of all streams
        self._end = 0  # where the furthest of them ends
        self._lasting: set[int | None] = set()  # the errors that proved to be the file's own

    def read(self, frame_seconds: float) -> Iterator[av.Packet]:
        packets = self._incomplete_noted(self._all(), frame_seconds)
        if self._format == MP4:  # its index leads to every packet
            return packets
        if self._format == "avi":
            return self._timed_by_index(packets)
        return self._holes_noted(packets, frame_seconds)

    def seconds_reached(self) -> float:
        """By the file's own clock."""
        ticks = (float(stream.time_base or 0) for stream in self._container.streams)
        return max(stamp * tick for stamp, tick in zip(self._latest, ticks, strict=True))

    def _all(self) -> Iterator[av.Packet]:
        yield from self._demux(self._container)
        if self._format == MP4 and self._is_video_left():
            # A fragmented file lists its fragments at its end, which leads past a lost one.
            end = self._end
            with containers.open_by_fragments(self._path) as container:
                for packet in self._demux(container, past_false_ends=True):
                    if (packet.pos or 0) >= end:
                        self._note(MISSING)
                        yield packet
        if self._is_video_left():
            self._note(f"the video after byte {self._end:,} cannot be read")

    def _demux(
        self, container: InputContainer, past_false_ends: bool = False
    ) -> Iterator[av.Packet]:
        for _ in range(10 + self._path.stat().st_size // SEARCH_BYTES):
            try:
                for packet in container.demux():
                    if not packet.size:  # it would end the decoder's stream
                        continue
                    index = packet.stream_index
                    self._latest[index] = max(self._latest[index], packet.pts or 0)
                    self._read += packet.size
                    if packet.has_sidedata(ALPHA):
                        self._read += packet.get_sidedata(ALPHA).data_size
                    self._end = max(self._end, (packet.pos or 0) + packet.size)
                    if index == self._stream.index:
                        yield packet
                if not past_false_ends:
                    return
            except av.FFmpegError as error:
                self._check_lasts(error)
                self._note(str(error.strerror))
            except IndexError:  # PyAV, at the end of a file in which a stream appeared midway
                return

    def _check_lasts(self, error: av.FFmpegError) -> None:
        # Python reads a recording's bytes, and raises the disk's errors itself.
        is_doubtful = passing.may_pass(error) and self._format not in joins.JOINS
        if is_doubtful and error.errno not in self._lasting:
            passing.check_lasts(error, self._path)
            self._lasting.add(error.errno)

    def _is_video_left(self) -> bool:
        if self._format not in MORE_VIDEO or not self._end:
            return False
        with self._path.open("rb") as file:
            file.seek(self._end)
            return bool(re.search(MORE_VIDEO[self._format], file.read(TAIL_BYTES), re.S))

    def _steps(self, packets: Iterable[av.Packet]) -> Iterator[tuple[av.Packet, float]]:
        """Each packet, and the seconds by which it is later than the one before."""
        tick, last = float(self._stream.time_base or 0), None
        for packet in packets:
            stamp = packet.dts
            yield packet, 0.0 if stamp is None or last is None else (stamp - last) * tick
            last = last if stamp is None else stamp

    def _incomplete_noted(
        self, packets: Iterable[av.Packet], frame_seconds: float
    ) -> Iterator[av.Packet]:
        """A join breaks MPEG-TS's count of packets too, but it also makes the clock jump."""
        broken, joined = None, -NEAR_PACKETS - 1
        for number, (packet, step) in enumerate(self._steps(packets)):
            if self._spliced and not 0 <= step <= 1 + frame_seconds:
                joined = number
            if packet.is_corrupt and broken is None:
                broken = number
            if broken is not None and abs(broken - joined) <= NEAR_PACKETS:
                broken = None
            if broken is not None and number - broken > NEAR_PACKETS:
                self._note("it has incomplete packets")
            yield packet
        if broken is not None:
            self._note("it has incomplete packets")

    def _holes_noted(
        self, packets: Iterable[av.Packet], frame_seconds: float
    ) -> Iterator[av.Packet]:
        """Most demuxers skip a damaged stretch without a word: only bytes and time go missing."""
        overhead = OVERHEAD_BYTES.get(self._format, USUAL_OVERHEAD_BYTES)
        last_end, last_read = None, 0
        skipped, skipped_at = 0, -NEAR_PACKETS - 1
        gap, gap_at = 0.0, -NEAR_PACKETS - 1
        for number, (packet, step) in enumerate(self._steps(packets)):
            if step > GAP_FRAMES * frame_seconds:
                gap, gap_at = step, number
            if packet.pos is not None:
                end, held = packet.pos + packet.size, self._read - last_read
                unread = end - last_end - held if last_end else 0
                overshadowed = unread < skipped and number - skipped_at <= NEAR_PACKETS
                if unread > overhead + OVERHEAD_SHARE * held and not overshadowed:
                    skipped, skipped_at = unread, number
                last_end, last_read = end, self._read
            if number - min(gap_at, skipped_at) <= NEAR_PACKETS:
                usual_seconds = skipped / self._read * number * frame_seconds
                if gap <= 1 + RATE_SLACK * usual_seconds or not self._spliced:
                    self.longest_hole = max(self.longest_hole, gap)
                    self._note(MISSING)
            yield packet

    def _timed_by_index(self, packets: Iterable[av.Packet]) -> Iterator[av.Packet]:
        """AVI's demuxer tells the time by counting frames, so it is early after it loses some."""
        index, at, lost = self._stream.index_entries, 0, 0
        for packet in packets:
            place = (packet.pos or 0) - AVI_CHUNK_HEADER
            while at < len(index) and index[at].pos < place:
                at += 1
            if packet.dts is not None:
                if at < len(index) and index[at].pos == place:
                    lost = max(lost, index[at].timestamp - packet.dts)
                packet.dts += lost
            if lost:
                self._note(MISSING)
            yield packet
