"""What the log added up to at some commit, so that only later entries need be read."""

from pathlib import Path

from shotseek.pipeline.store.history import History
from shotseek.pipeline.store.log import (
    CHECKPOINTS,
    checked,
    file_name,
    numbers_in,
    read_checked,
    replace,
)

KEPT = 2  # the older stands in for a damaged one


def latest_checkpoint(store: Path) -> History:
    """Before the first commit, if none can be read."""
    for number in reversed(numbers_in(store / CHECKPOINTS)):
        if state := read_checked(store / CHECKPOINTS / file_name(number), must_have_checksum=True):
            return History.from_state(state)
    return History()


def save_checkpoint(store: Path, history: History) -> None:
    folder = store / CHECKPOINTS
    path = folder / file_name(history.commits)
    if not history.commits or read_checked(path, must_have_checksum=True):
        return
    folder.mkdir(exist_ok=True)
    replace(path, checked(history.state()), store / "tmp")
    for number in numbers_in(folder)[:-KEPT]:
        (folder / file_name(number)).unlink(missing_ok=True)
