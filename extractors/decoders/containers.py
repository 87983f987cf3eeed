"""Open a video file, pick its stream, and read what its header says."""

import errno
import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.format import Flags

from shotseek.extractors import dvd, limits
from shotseek.extractors.decoders.joins import Recording
from shotseek.extractors.errors import DecodeError, PassingError
from shotseek.extractors.remote import RemotePath

# FFmpeg goes by content, not by name. It also knows playlists and scripts, which would read other
# files, and it can show text as a video.
FORMATS = (
    "apng,asf,av1,avi,bink,cine,dhav,dirac,dnxhd,dv,flic,flv,gif,gif_pipe,gxf,h261,h263,h264,hevc,"
    "ivf,ivr,jpeg_pipe,live_flv,m4v,matroska,mjpeg,mov,mpeg,mpegts,mpegvideo,mpjpeg,mxf,nsv,nut,"
    "nuv,obu,ogg,rm,smk,swf,vc1,vvc,wtv,yuv4mpegpipe"
)
SAFE = {"protocol_whitelist": "file", "format_whitelist": FORMATS}
# Opening a file decodes its first frames, which this keeps from allocating a huge one.
SMALL_ENOUGH = {"max_pixels": str(limits.FRAME_PIXELS)}
HEADER_ONLY = {"codec_whitelist": "none", "probesize": "32"}
ONE_LENGTH = ("matroska,webm", "flv")  # their headers give the file's length, not each stream's
UNFINISHED_AVI_FRAMES = 1 << 30  # what FFmpeg leaves in the header until it has written the rest
SURVEY_PACKETS = 5000  # a minute or so
MOST_RATE = 240  # a higher one is only the tick of the file's clock


@contextmanager
def open_video(
    path: Path, hwaccel: HWAccel | None = None
) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    with decode_errors(), open_file(path, SMALL_ENOUGH, hwaccel) as container:
        streams = _video_streams(container)
        if len(streams) > 1 and _rank(streams[0]) == _rank(streams[1]):
            lasting = _lasting_streams(path)
            streams.sort(key=lambda each: (_rank(each), each.index in lasting), reverse=True)
        stream = streams[0]
        if not stream.width:  # unknown, or refused
            _check_stated_size(path, stream.index)
        limits.check_frame_size(stream.width, stream.height)
        limits.check_seconds(recorded_seconds(container, stream))
        yield container, stream


@contextmanager
def open_recording(
    recording: Recording, format_name: str, stream_id: int, hwaccel: HWAccel | None
) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """Its streams' lengths are unknown, so that with `stream_id` is taken if there is one."""
    with (
        decode_errors(),
        av.open(recording, "r", format_name, hwaccel=hwaccel, metadata_errors="ignore") as opened,
    ):
        yield opened, max(_video_streams(opened), key=lambda s: s.width > 0 and s.id == stream_id)


def open_by_fragments(path: Path) -> InputContainer:
    """Not the usual way to open an MP4 file, because its length then stays unknown."""
    return open_file(path, SMALL_ENOUGH | {"use_mfra_for": "pts"})


@contextmanager
def decode_errors() -> Iterator[None]:
    """Whatever PyAV raises over one odd file, while it is open too, becomes a `DecodeError`."""
    try:
        yield
    except DecodeError:
        raise
    except av.FFmpegError as error:
        if error.errno == errno.EINVAL:  # what a format outside FORMATS gives
            raise DecodeError("cannot be opened: it is not in a video format") from error
        raise DecodeError(f"cannot be opened: {error.strerror}") from error
    except (OSError, MemoryError) as error:
        raise PassingError.of(error) from error
    except Exception as error:
        raise DecodeError(f"cannot be decoded: {type(error).__name__}: {error}") from error


def open_file(
    path: Path, options: dict[str, str], hwaccel: HWAccel | None = None
) -> InputContainer:
    if not path.stat().st_size:
        raise DecodeError("cannot be opened: it is empty")
    is_read_by_us = isinstance(path, RemotePath) or len(dvd.parts_of(path)) > 1
    # An absolute path cannot be taken for a protocol.
    return av.open(
        dvd.open_bytes(path) if is_read_by_us else str(path.absolute()),
        "r",
        options=options,
        container_options=SAFE,
        hwaccel=hwaccel,
        metadata_errors="ignore",
    )


def _check_stated_size(path: Path, index: int) -> None:
    """A decoder wipes a size that it refuses, so this reads the header with none."""
    with suppress(av.FFmpegError), open_file(path, HEADER_ONLY) as container:
        for stream in container.streams.video:
            if stream.index == index and stream.codec_context:
                limits.check_frame_size(stream.width, stream.height)


def _video_streams(container: InputContainer) -> list[av.VideoStream]:
    """Those that can be decoded and are not cover pictures, longest first."""
    cover = av.stream.Disposition.attached_pic
    streams = [stream for stream in container.streams.video if not stream.disposition & cover]
    if not streams:
        raise DecodeError("has no video stream")
    streams.sort(key=_rank, reverse=True)
    if streams[0].codec_context is None:
        raise DecodeError("has a video codec that FFmpeg cannot decode")
    return [stream for stream in streams if stream.codec_context]


def _rank(stream: av.VideoStream) -> tuple[bool, float, bool]:
    # One picture may be stretched over the whole file.
    return stream.frames != 1, stream_seconds(stream), stream.codec_context is not None


def _lasting_streams(path: Path) -> set[int]:
    """Those that do not end early on. Some formats give all streams one length, or none."""
    ends: dict[int, float] = {}
    # PyAV raises IndexError at the end of a file in which a stream appeared midway.
    with suppress(av.FFmpegError, IndexError), open_file(path, SMALL_ENOUGH) as container:
        for packet in itertools.islice(container.demux(container.streams.video), SURVEY_PACKETS):
            if packet.pts is not None:
                ends[packet.stream_index] = float(packet.pts * packet.time_base)
    return {index for index, end in ends.items() if end > max(ends.values()) - 0.5}


def is_spliced(container: InputContainer) -> bool:
    """Whether the format lets its clock jump, as a broadcast's does."""
    return Flags.ts_discont in Flags(container.format.flags)


def is_raw(container: InputContainer) -> bool:
    """Whether the file is a codec's bare stream, which has a frame rate but no times."""
    return Flags.no_timestamps in Flags(container.format.flags)


def stated_rate(stream: av.VideoStream) -> Fraction | None:
    rates = (stream.guessed_rate, stream.average_rate)
    return next((rate for rate in rates if rate and rate <= MOST_RATE), None)


def tags_of(container: InputContainer) -> dict[str, str]:
    """By their names in lower case. The file's own overrule its streams'."""
    owners = reversed([container.metadata, *(stream.metadata for stream in container.streams)])
    return {name.lower(): text for tags in owners for name, text in tags.items()}


def stream_seconds(stream: av.VideoStream) -> float:
    """0 if the header does not say."""
    tick = float(stream.time_base or 0)
    # Matroska keeps the time at which a stream ends in a tag.
    if tag := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
        hours, minutes, seconds = map(float, tag.groups())
        tagged = hours * 3600 + minutes * 60 + seconds - (stream.start_time or 0) * tick
    else:
        tagged = 0.0
    # For these FFmpeg's own figure is a guess from the bit rate, perhaps of the sound alone.
    if stream.container.format.name in ONE_LENGTH or stream.frames == UNFINISHED_AVI_FRAMES:
        return max(tagged, 0.0)
    return max((stream.duration or 0) * tick or tagged, 0.0)


def file_end_seconds(container: InputContainer, stream: av.VideoStream) -> float:
    """When the last sound or picture ends, where that is all that the header says; else 0."""
    guessed = stream.duration is not None
    if container.format.name not in ONE_LENGTH or guessed or container.streams.subtitles:
        return 0.0
    return (container.duration or 0) / av.time_base


def recorded_seconds(container: InputContainer, stream: av.VideoStream) -> float:
    """0 also where FFmpeg only guesses, from the bit rate or from a clock that may have jumped."""
    return 0.0 if is_spliced(container) or is_raw(container) else stream_seconds(stream)


def stated_seconds(path: Path) -> float:
    """The length in the file's header, 0 if it has none. Good for planning, not for sampling."""
    with open_video(path) as (container, stream):
        seconds = stream_seconds(stream) or (container.duration or 0) / av.time_base
        return min(seconds, limits.VIDEO_HOURS * 3600)  # a guess may be wild
