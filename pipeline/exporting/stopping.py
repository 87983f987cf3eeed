"""Long work calls a check at each frame, and ends when that raises."""

from collections.abc import Callable
from threading import Event

from shotseek.pipeline.common.errors import ShotseekError

Check = Callable[[], None]


def go_on() -> None:
    """The check of work that nobody can stop."""


def stopped_by(stop: Event | None) -> Check:
    def check() -> None:
        if stop and stop.is_set():
            raise ShotseekError("The work was stopped before it was done.")

    return check
