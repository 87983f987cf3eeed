"""Read the log from its last checkpoint, and on past entries that are damaged.

Nothing tells a lost commit's folders from a killed writer's. Both are sealed and whole, so all are
taken into use: at worst a row is stored twice.
"""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from shotseek.pipeline.common.errors import StoreError
from shotseek.pipeline.common.progress import log as messages
from shotseek.pipeline.store.checkpoints import latest_checkpoint
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.history import History
from shotseek.pipeline.store.log import EntryLost, Log
from shotseek.pipeline.store.seals import SEAL
from shotseek.pipeline.store.segments import Segment

OUR_FOLDER = "[0-9a-f]" * 16


def caught_up(history: History, log: Log, store: Path) -> History:
    """`history` with the commits that followed it, or a later one in its place."""
    is_first_reading = not history.commits
    if is_first_reading:
        history = latest_checkpoint(store)
    try:
        for entry in log.after(history.commits, thorough=is_first_reading):
            history.apply(entry)
    except EntryLost:
        if latest_checkpoint(store).commits > history.commits:
            return caught_up(History(), log, store)
        return _recovered(History.from_state(history.state()), log, store)
    return history


def _recovered(history: History, log: Log, store: Path) -> History:
    lost, settings_at, merged_before = [], 0, set(history.retired)
    ever_added = {segment.path for segment in history.written}
    for number in range(history.commits + 1, log.last_number() + 1):
        try:
            entry = log.read(number)
        except EntryLost:
            entry = {}
            lost.append(number)
        history.apply(entry)
        ever_added.update(segment.path for segment in History.segments_of(entry))
        settings_at = number if "settings" in entry else settings_at
    if not lost:  # it was put back meanwhile
        return history
    # How many of the lost commits are accounted for. Any other may have held settings.
    were_merged_since = bool(history.retired.keys() - merged_before - ever_added)
    explained = int(_recover_segments(history, store, lost[-1]) or were_merged_since)
    explained += _recover_generations(history, store, lost[-1])
    said = f"{log.path(lost[0])} is missing or damaged, so the store's sealed folders stand in."
    if lost[-1] > settings_at and explained < len(lost):
        # Without a source, no run goes ahead on settings that may be out of date.
        if settings := history.latest.get("settings"):
            history.latest["settings"] = settings | {"source": None}
        said += " It may have held settings: give the next `index` its source and options again."
    _warn_once(said)
    history.is_recovered = True
    return history


def _recover_segments(history: History, store: Path, last_lost: int) -> bool:
    """Whether the log and the disk differed."""
    on_disk = _oldest_first(store, store.glob(f"segments/*/{OUR_FOLDER}"))
    in_use = {segment.path: commit for segment, commit in history.written.items()}
    found = [name for name in on_disk if name not in in_use and name not in history.retired]
    merged_away = {name for name in in_use.keys() - on_disk if in_use[name] < last_lost}
    history.add([_segment(store / name) for name in found])
    history.retire(merged_away)
    return bool(found or merged_away)


def _segment(folder: Path) -> Segment:
    try:
        column = ColumnSpec(
            **json.loads((folder / "zarr.json").read_bytes())["attributes"]["column"]
        )
        if column.id == folder.parent.name:
            return Segment(column, folder.name)
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        pass
    raise _untold(folder)


def _recover_generations(history: History, store: Path, last_lost: int) -> int:
    """How many the log lacked."""
    on_disk = _oldest_first(store, store.glob(f"generations/{OUR_FOLDER}"))
    found = [name for name in on_disk if name not in history.published]
    number = history.latest.get("generation", {}).get("number", 0)
    lacking = max(number - len(history.published), 0)  # also those that are deleted by now
    if max(history.published.values(), default=0) > last_lost:  # a later one is known
        history.published = dict.fromkeys(found, 0) | history.published
        return max(lacking, len(found))
    history.published |= dict.fromkeys(found, last_lost)
    if found:
        folder = store / found[-1]
        generation = {"id": folder.name, "number": number + len(found), "files": _files(folder)}
        history.latest["generation"] = generation
    return len(found)


def _files(generation: Path) -> int:
    try:
        videos = json.loads((generation / "videos.json").read_bytes())
        return sum(video["path"] is not None for video in videos)
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        raise _untold(generation) from None


def _oldest_first(store: Path, folders: Iterable[Path]) -> list[str]:
    def age(folder: Path) -> float:
        return (folder / SEAL).stat().st_mtime if (folder / SEAL).exists() else 0

    return [folder.relative_to(store).as_posix() for folder in sorted(sorted(folders), key=age)]


def _untold(folder: Path) -> StoreError:
    return StoreError(
        f"The store is damaged: its log lacks an entry, and {folder} is too damaged to tell what "
        "that held; restore either from a backup."
    )


@cache
def _warn_once(text: str) -> None:
    """A command opens its store several times."""
    messages.warning("%s", text)
