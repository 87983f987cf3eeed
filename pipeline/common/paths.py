"""Paths as users give them."""

import os
from collections.abc import Iterable
from pathlib import Path

PathLike = str | os.PathLike[str]


def absolute(path: PathLike) -> Path:
    """Links are kept, since a link's name is the one that the user knows."""
    return Path(os.path.abspath(os.path.expanduser(path)))


def listed(values: PathLike | Iterable[PathLike]) -> list[str]:
    """One name or path stands for a list of one, not for its letters."""
    if isinstance(values, str | os.PathLike):
        return [os.fspath(values)]
    return [os.fspath(each) for each in values]
