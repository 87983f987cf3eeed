"""Keep a search to the videos in some folders of the source."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import InputError
from pipeline.paths import absolute
from pipeline.search.names import composed
from pipeline.store.generation import Generation


def under_source(given: str, source: str | None) -> Iterator[PurePosixPath]:
    """What a user's path may mean: from the source down, or else as the shell would take it."""
    yield PurePosixPath(given)
    full = PurePosixPath(absolute(given))
    if source and PurePosixPath(composed(str(full))).is_relative_to(composed(source)):
        yield PurePosixPath(*full.parts[len(PurePosixPath(source).parts) :])


def rows_within(generation: Generation, folders: Sequence[str]) -> NDArray[np.intp]:
    """A video's path or id will do for a folder."""
    table, source = generation.shots, generation.manifest.origin.source
    wanted = np.zeros(len(table.videos), bool)
    names = [(composed(v.id), composed(f"{v.path or v.id}/")) for v in table.videos]
    for folder in folders:
        for path in under_source(folder, source):
            name = composed(str(path))
            start = f"{name}/" if path.parts else ""
            inside = [name == id_ or place.startswith(start) for id_, place in names]
            if any(inside):
                break
        else:
            raise InputError(f"The store has no video in the folder {folder!r}.")
        wanted |= inside
    return np.flatnonzero(wanted[table.video_of])
