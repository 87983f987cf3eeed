"""With this folder on PYTHONPATH, a process's decoder misbehaves on videos named for a fault."""

import ctypes
import os
import resource
import signal
from pathlib import Path

import av

from shotseek.extractors.decoders.pyav import PyAVReader

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
av_open, read_frames = av.open, PyAVReader.__iter__


def misbehave(fault, path):
    if fault == "hang":
        ctypes.CDLL(None).pause()
    elif fault == "freeze":  # keeps Python's lock too
        ctypes.PyDLL(None).pause()
    elif fault == "crash":
        ctypes.string_at(0)
    elif fault == "killed" and not (mark := path.with_suffix(".killed")).exists():
        mark.touch()
        os.kill(os.getpid(), signal.SIGKILL)


def faulty_open(file, *arguments, **options):
    path = Path(getattr(file, "name", file))
    if path.stem.endswith("-header"):
        misbehave(path.stem.removesuffix("-header"), path)
    return av_open(file, *arguments, **options)


def faulty_frames(reader):
    for number, frame in enumerate(read_frames(reader)):
        if number == 10:
            misbehave(reader._path.stem, reader._path)
        yield frame


av.open, PyAVReader.__iter__ = faulty_open, faulty_frames
