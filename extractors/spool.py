"""Rows of an array kept on disk while they arrive, so that a long video takes no more memory."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike, NDArray

IN_MEMORY_BYTES = 1 << 20
BLOCK_BYTES = 1 << 22


class Spool:
    def __init__(self, width: int, dtype: DTypeLike, scratch: Path | None) -> None:
        folder = str(scratch) if scratch else None
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES, dir=folder)  # noqa: SIM115
        self._width, self._dtype = width, np.dtype(dtype)
        self._row_bytes = width * self._dtype.itemsize
        self.rows = 0

    def write(self, first_row: int, values: NDArray) -> None:
        self._file.seek(first_row * self._row_bytes)
        self._file.write(values.tobytes())
        self.rows = max(self.rows, first_row + values.size // self._width)

    def read(self, start: int, stop: int) -> Iterator[NDArray]:
        step = BLOCK_BYTES // self._row_bytes
        for first in range(start, stop, step):
            self._file.seek(first * self._row_bytes)
            data = self._file.read(min(step, stop - first) * self._row_bytes)
            yield np.frombuffer(data, self._dtype).reshape(-1, self._width)

    def pick(self, rows: NDArray) -> Iterator[NDArray]:
        """Any rows, in blocks."""
        step = BLOCK_BYTES // self._row_bytes
        for first in range(0, len(rows), step):
            distinct, places = np.unique(rows[first : first + step], return_inverse=True)
            yield np.concatenate([next(self.read(row, row + 1)) for row in distinct])[places]

    def close(self) -> None:
        self._file.close()
