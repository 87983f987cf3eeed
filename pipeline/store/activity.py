"""What a run of `index` is doing to a store, for any process to read.

The run keeps it in a small file, and holds a lock that the system frees when the run dies.
"""

import json
import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from shotseek.pipeline.common.reports import Activity
from shotseek.pipeline.store.locks import Lock, take

FILE = "activity.json"
LOCK = "locks/activity"  # not the run's own, which a reader must never be seen to hold
SECONDS_BETWEEN_WRITES = 1.0
STOPPED = "The run was stopped before its end."


def read_activity(store_path: str | os.PathLike[str]) -> Activity | None:
    """None when no run is under way, and the last one ended well."""
    store = Path(store_path)
    with ExitStack() as held:
        try:
            held.enter_context(Lock(store / LOCK, os.O_RDONLY, shared=True, wait=False))
            alive = False
        except OSError as error:
            alive = isinstance(error, BlockingIOError)
        try:
            activity = Activity(**json.loads((store / FILE).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None
    if activity.state == "running" and not alive:
        return replace(activity, state="failed", seconds_left=None, error=STOPPED)
    return activity


class ActivityWriter:
    """Threads may share it."""

    def __init__(self, store: Path) -> None:
        self._path = store / FILE
        self._activity = Activity("running", "prepare", 0, 0, 0.0, None, None)
        self._lock, self._written = threading.Lock(), 0.0

    def update(self, **changes: Any) -> None:
        with self._lock, suppress(OSError):  # a full disk is for the run's own writes to report
            self._activity, self._written = replace(self._activity, **changes), time.monotonic()
            draft = self._path.with_suffix(".draft")
            draft.write_text(json.dumps(asdict(self._activity)))
            draft.replace(self._path)

    def update_now_and_then(self, **changes: Any) -> None:
        """The changes are written with the next update, if not at once."""
        with self._lock:
            self._activity = replace(self._activity, **changes)
        if time.monotonic() - self._written >= SECONDS_BETWEEN_WRITES:
            self.update()


@contextmanager
def reporting_activity(store: Path) -> Iterator[ActivityWriter]:
    """For the run that has the store's turn."""
    alive = take(store / LOCK, wait=True)  # a reader has it only for a moment
    assert alive
    with alive:
        (writer := ActivityWriter(store)).update()
        try:
            yield writer
        except BaseException as error:
            said = str(error) if isinstance(error, Exception) else ""
            writer.update(state="failed", seconds_left=None, error=said or STOPPED)
            raise
        (store / FILE).unlink(missing_ok=True)
