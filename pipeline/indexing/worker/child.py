"""The worker's own side: run the calls that the parent sends, and keep it told of the vitals."""

import logging
import os
import pickle
import sys
import threading
import time
import traceback
from functools import partial
from multiprocessing.connection import Connection
from typing import Literal

from shotseek.extractors import vitals

PULSE_SECONDS = 0.25

Kind = Literal["vitals", "log", "news", "returned", "raised"]


class Child(logging.Handler):
    """As a handler, it passes the log on to the parent's."""

    def __init__(self, parent: Connection) -> None:
        super().__init__()
        self._parent = parent
        self._sending = threading.RLock()
        self._busy = threading.Event()

    def serve(self) -> None:
        logging.getLogger("shotseek").addHandler(self)
        logging.getLogger("shotseek").setLevel(logging.INFO)
        vitals.listeners.append(self._send_vitals)
        threading.Thread(target=self._pulse, daemon=True).start()
        while True:
            request = self._parent.recv_bytes()
            self._busy.set()
            try:
                self._send("returned", self._run(request))
            except Exception as error:
                self._send("raised", (_portable(error), traceback.format_exc()))
            self._busy.clear()

    def emit(self, record: logging.LogRecord) -> None:
        self._send("log", (record.levelno, record.getMessage()))

    def _run(self, request: bytes) -> object:
        with vitals.doing("loading"):  # this imports the function's module, and perhaps torch
            folder, function, arguments, tells = pickle.loads(request)
        os.chdir(folder)
        return function(*arguments, *([partial(self._send, "news")] if tells else []))

    def _send(self, kind: Kind, content: object) -> None:
        with self._sending:
            self._parent.send((kind, content))

    def _send_vitals(self) -> None:
        with self._sending:  # or an older copy could overtake a newer one
            self._send("vitals", vitals.steps.copy())

    def _pulse(self) -> None:
        while self._busy.wait():
            self._send_vitals()
            time.sleep(PULSE_SECONDS)


def _portable(error: Exception) -> Exception:
    try:
        return pickle.loads(pickle.dumps(error))
    except Exception:  # a library's error may not survive pickling
        return RuntimeError(f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    Child(Connection(int(sys.argv[1]))).serve()
