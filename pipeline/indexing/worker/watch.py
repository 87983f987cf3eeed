"""Tell from the worker's vitals whether it hangs."""

import time
from pathlib import Path

from shotseek.extractors.vitals import Task

HANG_SECONDS = 60.0  # for a decoder to give its next frame
SLOW_SECONDS = 1800.0  # for a network to load, or to finish one batch
LOOK_SECONDS = 0.25
# A longer gap between two looks means that we were not running: a suspended laptop, or Ctrl-Z.
LONGEST_GAP = 2 * LOOK_SECONDS


class Watch:
    """Counts how long each of the worker's tasks has stood still."""

    def __init__(self) -> None:
        self._steps: dict[Task, int] = {"loading": 0}  # Python itself, until the worker speaks
        self._still: dict[Task, float] = {"loading": 0.0}
        self._silent = 0.0
        self._looked = time.monotonic()

    @property
    def reading(self) -> list[Path]:
        return [task for task in self._steps if isinstance(task, Path)]

    def hear(self, steps: dict[Task, int]) -> None:
        self._still = {
            task: self._still[task] if self._steps.get(task) == count else 0.0
            for task, count in steps.items()
        }
        self._steps, self._silent = steps, 0.0

    def look(self) -> tuple[float, list[Path]] | None:
        """If it hangs: for how many seconds, and the videos that may be the cause."""
        now = time.monotonic()
        passed, self._looked = min(now - self._looked, LONGEST_GAP), now
        # Loading a library holds Python's lock, which stops every other thread.
        loading = "loading" in self._steps
        self._silent += 0 if loading else passed
        for task in self._still:
            self._still[task] += 0 if loading and task != "loading" else passed
        if stuck := [path for path in self.reading if self._still[path] >= HANG_SECONDS]:
            return HANG_SECONDS, stuck
        if self._silent >= HANG_SECONDS:
            return HANG_SECONDS, self.reading
        if any(seconds >= SLOW_SECONDS for seconds in self._still.values()):
            return SLOW_SECONDS, []
        return None
