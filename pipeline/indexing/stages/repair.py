"""Take damaged parts out of use, but only those that the run in hand can make anew."""

from shotseek.pipeline.common.errors import StoreError
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.store.columns import ADOPTED_KEYS, IMPORTED_SHOTS, ColumnSpec
from shotseek.pipeline.store.features import is_extractable
from shotseek.pipeline.store.generation import undamaged_generation
from shotseek.pipeline.store.repairing import find_damaged, retire
from shotseek.pipeline.store.store import Store

IMPORTED_IDS = (IMPORTED_SHOTS, ADOPTED_KEYS)


def repair_for_index(store: Store, allow_loss: bool) -> int:
    """Returns how many parts were damaged. A damaged generation is replaced by publishing."""
    if not (faults := find_damaged(store)):
        return 0
    segments = store.history.written
    lost = [
        each for each in segments if each.path in faults and not _remakeable(store, each.column)
    ]
    if lost and not allow_loss:
        fault = faults[lost[0].path]
        raise StoreError(
            f"{store.path / fault.path} {fault.reason}, and holds imported data: restore it from "
            "a backup and run `shotseek verify`, import it again, or give it up with "
            "--allow-removal."
        )
    for fault in faults.values():
        log.warning("Repairing the store: %s %s.", store.path / fault.path, fault.reason)
    names = {name for name in faults if name not in store.history.published}
    if any(each.column == ADOPTED_KEYS for each in lost):
        # Adopting anew could give a replaced video the features of the one before it.
        names |= {each.path for each in segments if each.column in IMPORTED_IDS}
    retire(store, names)
    return len(faults)


def _remakeable(store: Store, column: ColumnSpec) -> bool:
    if column.kind != "features":
        return column not in IMPORTED_IDS
    if generation := undamaged_generation(store):
        return is_extractable(column) and all(video.path for video in generation.videos)
    return is_extractable(column) and IMPORTED_SHOTS not in store.history.segments


def repair_for_import(store: Store, name: str) -> None:
    """An import makes its own column, the shots that it lists, and their embeddings."""
    faults = find_damaged(store)
    own = [
        segment
        for segment in store.history.written
        if segment.path in faults
        and (segment.column.name in (name, IMPORTED_SHOTS.name) or segment.column.kind == "model")
    ]
    for segment in own:
        if segment.column.kind != "model":
            log.warning("%s is damaged: repeat any other import that it held.", segment.path)
    retire(store, [segment.path for segment in own])
