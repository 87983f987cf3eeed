"""Keep a search to some of the shots."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.search.names import composed, under_source
from shotseek.pipeline.search.request import SearchOptions
from shotseek.pipeline.search.shot_lookup import ShotLookup

# Says of each shot whether it is kept. None if its option is not given.
Filter = Callable[[ShotLookup, SearchOptions], NDArray[np.bool_] | None]


def in_folders(shots: ShotLookup, options: SearchOptions) -> NDArray[np.bool_] | None:
    """A video's path or id will do for a folder."""
    if not options.folders:
        return None
    wanted = np.zeros(len(shots.table.videos), bool)
    names = [(composed(v.id), composed(f"{v.path or v.id}/")) for v in shots.table.videos]
    for folder in options.folders:
        for path in under_source(folder, shots.source):
            name = composed(str(path))
            start = f"{name}/" if path.parts else ""
            inside = [name == id_ or place.startswith(start) for id_, place in names]
            if any(inside):
                break
        else:
            raise InputError(f"The store has no video in the folder {folder!r}.")
        wanted |= inside
    return wanted[shots.table.video_of]


def in_videos(shots: ShotLookup, options: SearchOptions) -> NDArray[np.bool_] | None:
    if not options.videos:
        return None
    return np.isin(shots.table.video_of, [shots.video_number(video) for video in options.videos])


FILTERS: list[Filter] = [in_folders, in_videos]


def kept_rows(shots: ShotLookup, options: SearchOptions) -> NDArray[np.intp] | None:
    """Those that every filter keeps. None stands for all."""
    kept = [mask for each in FILTERS if (mask := each(shots, options)) is not None]
    return np.flatnonzero(np.logical_and.reduce(kept)) if kept else None
