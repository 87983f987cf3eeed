"""Arrays that are filled in place, in their files."""

from pathlib import Path

import numpy as np
from numpy.lib.format import open_memmap
from numpy.typing import DTypeLike, NDArray

from shotseek.operating_system import claim_blocks


def new_array(path: Path, dtype: DTypeLike, *shape: int) -> np.memmap:
    """Its blocks are claimed at once: a full disk is then an error, and not a bus error later."""
    array = open_memmap(path, "w+", dtype, shape)
    claim_blocks(path)
    return array


def save_array(path: Path, values: NDArray) -> None:
    """`np.save` reports a full disk as a short write, with no cause."""
    array = new_array(path, values.dtype, *values.shape)
    array[:] = values
    array.flush()
