"""Tell a fault of the disk, the network or the memory from one that lies in a video's file.

FFmpeg's error does not say which: it gives EIO for some files that are cut short, ENOMEM for some
wild sizes, and "invalid data" for a header that the disk failed to give. A file's own fault shows
each time, and while its bytes can all be read.
"""

import errno
from pathlib import Path

import av

from shotseek.extractors import dvd, vitals
from shotseek.extractors.decoders import containers
from shotseek.extractors.errors import DecodeError, PassingError
from shotseek.extractors.limits import LimitError

BLOCK_BYTES = 1 << 20
MOST_OTHER_ERRORS = 10_000
# What demuxers say of bad data, besides FFmpeg's own codes.
OF_THE_DATA = (errno.EINVAL, errno.EPERM, errno.ENOSYS, errno.ERANGE, errno.EAGAIN, errno.EILSEQ)


def read_through(path: Path) -> None:
    """Raises `PassingError` unless every byte of the file can be read."""
    try:
        with vitals.doing(path), dvd.open_bytes(path) as file:
            while file.read(BLOCK_BYTES):
                vitals.step(path)
    except OSError as error:
        raise PassingError.of(error) from error


def may_pass(error: av.FFmpegError) -> bool:
    """Whether it is an error that the operating system gives."""
    return error.errno in errno.errorcode and error.errno not in OF_THE_DATA


def check_lasts(error: av.FFmpegError, path: Path) -> None:
    """Raises `PassingError` unless the error, met in opening or demuxing, is the file's own."""
    read_through(path)
    if not _comes_again(error, path):
        raise PassingError.of(error) from error


def judged(failure: DecodeError, path: Path) -> DecodeError:
    """The failure as it is if the file is to blame, and else a `PassingError`."""
    if isinstance(failure, PassingError | LimitError):
        return failure
    try:
        if isinstance(failure.__cause__, av.FFmpegError):
            check_lasts(failure.__cause__, path)
        else:
            read_through(path)
    except PassingError as error:
        return error
    return failure


def _comes_again(error: av.FFmpegError, path: Path) -> bool:
    try:
        with containers.open_file(path, containers.SMALL_ENOUGH) as container:
            for _ in range(MOST_OTHER_ERRORS):
                try:
                    for _ in container.demux():
                        vitals.step(path)
                    return False
                except av.FFmpegError as again:
                    if again.errno == error.errno:
                        return True
                except IndexError:  # PyAV, at the end of a file in which a stream appeared midway
                    return False
    except av.FFmpegError as again:
        return again.errno == error.errno
    return True
