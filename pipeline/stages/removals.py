"""A source that has lost most of its videos is more likely unmounted than emptied."""

import numpy as np

from pipeline.collections.collection import Collection
from pipeline.errors import InputError
from pipeline.stages.catalogue import shot_table
from pipeline.store.generation import sound_generation
from pipeline.store.store import Store


def count_removals(store: Store, collection: Collection) -> tuple[int, int]:
    """How many published videos are gone, and of how many. A moved or replaced one is not."""
    if not (generation := sound_generation(store)):
        total = (store.latest("generation") or {}).get("files", 0)  # of a damaged one, only that
        return max(0, total - len(collection.videos) - len(collection.waiting)), total
    present = {*(v.id for v in collection.videos), *collection.waiting}
    files = {number: video.id for number, video in enumerate(generation.videos) if video.path}
    gone = {number for number, id_ in files.items() if id_ not in present}
    if gone:
        before = generation.shots
        still_there = np.isin(before.keys, shot_table(store, collection, with_imported=False).keys)
        gone -= set(before.video_of[still_there].tolist())
    return len(gone), len(files)


def is_mass_removal(gone: int, total: int) -> bool:
    return 2 * gone > total


def check_removals(store: Store, collection: Collection) -> None:
    gone, total = count_removals(store, collection)
    if is_mass_removal(gone, total):
        raise InputError(
            f"{gone:,} of the store's {total:,} videos are gone from {collection.root} or "
            "unreadable, so nothing was removed: mount the source, or pass --allow-removal."
        )
