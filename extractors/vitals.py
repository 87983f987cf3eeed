"""What this process is busy with, so that a supervisor can tell a hang and whose fault it was."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

# A path stands for reading that video.
Task = Path | Literal["loading", "computing"]

steps: dict[Task, int] = {}  # how far each task in hand has come
listeners: list[Callable[[], None]] = []  # called when a task begins or ends
_threads: Counter[Task] = Counter()
_changing = threading.Lock()


@contextmanager
def doing(task: Task) -> Iterator[None]:
    """Several threads may do one task. It lasts until the last is done."""
    with _changing:
        _threads[task] += 1
        steps.setdefault(task, 0)
    _announce()
    try:
        yield
    finally:
        with _changing:
            _threads[task] -= 1
            step(task)
            if not _threads[task]:
                del steps[task], _threads[task]
        _announce()


def step(task: Task) -> None:
    """A sign of life."""
    if (count := steps.get(task)) is not None:
        steps[task] = count + 1


def _announce() -> None:
    for listener in listeners:
        listener()
