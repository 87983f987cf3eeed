"""What the tests have the worker do. It imports no torch, so that a worker starts quickly."""

import ctypes
import os
import threading
import time
from pathlib import Path

from shotseek.extractors import vitals


def stick(tell):
    """In a C call that keeps Python's lock."""
    tell(os.getpid())
    ctypes.PyDLL(None).pause()


def one_of_two_sticks():
    def read_for_ever():
        with vitals.doing(Path("busy")):
            while not time.sleep(0.01):
                vitals.step(Path("busy"))

    threading.Thread(target=read_for_ever, daemon=True).start()
    with vitals.doing(Path("stuck")):
        ctypes.CDLL(None).pause()


def load_slowly(seconds):
    """As a library loads: with Python's lock, so that the decoder beside it stands still."""
    with vitals.doing(Path("waiting")), vitals.doing("loading"):
        ctypes.PyDLL(None).usleep(int(seconds * 1e6))
    return "loaded"


def compute(seconds):
    with vitals.doing("computing"):
        time.sleep(seconds)
    return "computed"


def read_until(path, tell):
    with vitals.doing(path):
        tell(os.getpid())
        while not path.exists():
            vitals.step(path)
            time.sleep(0.01)
    return "read"
