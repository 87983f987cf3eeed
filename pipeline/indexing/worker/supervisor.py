"""Call a function in the worker: a child process that may hang or crash without taking us along.

A worker starts at the first call, and waits for the next until we end. Threads that need workers
of their own each take a seat.
"""

import atexit
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

from shotseek.operating_system import CODE_FOLDER
from shotseek.pipeline.common.errors import ShotseekError
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.indexing.worker import child
from shotseek.pipeline.indexing.worker.watch import LOOK_SECONDS, Watch

Result = TypeVar("Result")

# Kills its process group once its input closes, as it does however we end. The worker cannot do
# that for itself while it hangs in a C call.
GUARD = ["/bin/sh", "-c", "read _; kill -s KILL 0"]
EXIT_SECONDS = 5
KILLED = "was killed (perhaps for lack of memory)"


class WorkerLost(ShotseekError):
    """The worker hung or died. The next call starts a new one."""

    def __init__(self, fate: str, suspects: list[Path]) -> None:
        super().__init__(fate, suspects)
        self.fate = fate  # such as "crashed (Segmentation fault)"
        self.suspects = suspects  # the videos that may be the cause

    def __str__(self) -> str:
        return f"The process that runs the decoders and networks {self.fate}."


class Stopped(ShotseekError):
    """Another thread has called the work off."""


class InWorker(Exception):
    """The worker's traceback, as the cause of an error that it raised."""


class Worker:
    def __init__(self) -> None:
        self._gpus = os.environ.get("CUDA_VISIBLE_DEVICES")
        self._watch = Watch()
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        self._connection, theirs = multiprocessing.Pipe()
        quiet: dict[str, Any] = {"stdout": self._output, "stderr": self._output}
        # In a group of their own, the terminal's Ctrl-C reaches only us.
        self._guard = subprocess.Popen(GUARD, stdin=subprocess.PIPE, process_group=0, **quiet)
        with theirs:
            self._child = subprocess.Popen(
                [sys.executable, "-m", child.__name__, str(theirs.fileno())],
                cwd=CODE_FOLDER,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                process_group=self._guard.pid,
                **quiet,
            )

    @property
    def usable(self) -> bool:
        alive = self._child.poll() is None and self._guard.poll() is None
        return alive and self._gpus == os.environ.get("CUDA_VISIBLE_DEVICES")

    def call(self, request: bytes, hear: Callable[[Any], None] | None) -> Any:
        # A large request blocks until it is read, and the watch must go on meanwhile.
        threading.Thread(target=self._send, args=[request], daemon=True).start()
        watch = self._watch
        while not (hang := watch.look()):
            if (called_off := _called_off.get()) and called_off.is_set():
                raise Stopped("The run was stopped.")
            if not self._connection.poll(LOOK_SECONDS):
                continue
            try:
                kind, content = self._connection.recv()
            except (EOFError, OSError):
                raise WorkerLost(self._fate(), watch.reading) from None
            if kind == "vitals":
                watch.hear(content)
            elif kind == "log":
                log.log(content[0], "%s", content[1])
            elif kind == "news" and hear:
                hear(content)
            elif kind == "returned":
                return content
            elif kind == "raised":
                raise content[0] from InWorker(content[1])
        seconds, suspects = hang
        raise WorkerLost(f"hung (no progress for {seconds:g} s)", suspects)

    def _send(self, request: bytes) -> None:
        with suppress(OSError):  # its death shows when we read
            self._connection.send_bytes(request)

    def _fate(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(EXIT_SECONDS)
        code = self._child.returncode or 0
        if code == -signal.SIGKILL:
            return KILLED
        if code < 0:
            return f"crashed ({signal.strsignal(-code)})"
        self._output.seek(0)
        last_line = self._output.read().decode(errors="replace").strip().rpartition("\n")[2]
        return f"stopped ({last_line[-200:] or f'exit code {code}'})"

    def kill(self) -> None:
        if self._child.returncode is None or self._guard.returncode is None:
            with suppress(ProcessLookupError, PermissionError):  # macOS, if both have just ended
                os.killpg(self._guard.pid, signal.SIGKILL)
        for process in (self._child, self._guard):
            with suppress(subprocess.TimeoutExpired):  # it waits for a disk that does not answer
                process.wait(EXIT_SECONDS)
        self.close()

    def close(self) -> None:
        for file in (self._connection, self._output, self._guard.stdin):
            assert file is not None
            file.close()


class _Seat:
    """Room for one worker, which takes one call at a time."""

    def __init__(self) -> None:
        self.worker: Worker | None = None
        self.turn = threading.RLock()

    def stop(self) -> None:
        worker, self.worker = self.worker, None
        if worker:
            worker.kill()


FIRST = 0
_seats: dict[int | str, _Seat] = {}
_seat_name: ContextVar[int | str] = ContextVar("seat", default=FIRST)
_called_off: ContextVar[threading.Event | None] = ContextVar("called off", default=None)


def _seat() -> _Seat:
    return _seats.setdefault(_seat_name.get(), _Seat())


@contextmanager
def seated(name: int | str, called_off: threading.Event) -> Iterator[None]:
    """This thread's calls go to the worker of that name, and raise `Stopped` once called off."""
    name_token, event_token = _seat_name.set(name), _called_off.set(called_off)
    try:
        yield
    finally:
        _seat_name.reset(name_token)
        _called_off.reset(event_token)


@contextmanager
def apart() -> Iterator[None]:
    """This thread's calls go to a new worker, which ends afterwards."""
    token = _seat_name.set(f"beside {_seat_name.get()}")
    try:
        yield
    finally:
        dismiss()
        _seat_name.reset(token)


def call(
    function: Callable[..., Result], *arguments: object, hear: Callable[[Any], None] | None = None
) -> Result:
    """What the function returns or raises, or else `WorkerLost`.

    With `hear`, the function gets a last argument, `tell`, and what it tells is heard here.
    """
    request = pickle.dumps((os.getcwd(), function, arguments, hear is not None))
    seat = _seat()
    with seat.turn:
        if seat.worker is None or not seat.worker.usable:
            seat.stop()
            seat.worker = Worker()
        try:
            return seat.worker.call(request, hear)
        except BaseException:  # also the function's own error: CUDA may not recover from one
            seat.stop()
            raise


def call_if_running(function: Callable[[], None]) -> None:
    """For tidying up, which a worker that is gone does not need."""
    seat = _seat()
    with seat.turn, suppress(WorkerLost):
        if seat.worker and seat.worker.usable:
            call(function)


def dismiss() -> None:
    """End this thread's worker."""
    _seat().stop()


@atexit.register
def stop() -> None:
    for seat in list(_seats.values()):
        seat.stop()


def _disown() -> None:
    """A fork must neither talk to its parent's workers nor keep them alive."""
    for seat in _seats.values():
        if seat.worker:
            seat.worker.close()
    _seats.clear()


os.register_at_fork(after_in_child=_disown)
