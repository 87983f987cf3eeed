"""Keep a search to the videos in some folders of the source."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import InputError
from pipeline.paths import absolute
from pipeline.store.generation import Generation


def under_source(given: str, source: str | None) -> Iterator[PurePosixPath]:
    """What a user's path may mean: from the source down, or else as the shell would take it."""
    yield PurePosixPath(given)
    if source and (full := absolute(given)).is_relative_to(source):
        yield PurePosixPath(full.relative_to(source))


def rows_within(generation: Generation, folders: Sequence[str]) -> NDArray[np.intp]:
    """A video's path or id will do for a folder."""
    table, source = generation.shots, generation.manifest.origin.source
    wanted = np.zeros(len(table.videos), bool)
    for folder in folders:
        for path in under_source(folder, source):
            name, start = str(path), f"{path}/" if path.parts else ""
            inside = [name == v.id or f"{v.path or v.id}/".startswith(start) for v in table.videos]
            if any(inside):
                break
        else:
            raise InputError(f"The store has no video in the folder {folder!r}.")
        wanted |= inside
    return np.flatnonzero(wanted[table.video_of])
