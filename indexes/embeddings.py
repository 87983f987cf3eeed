"""An exact FAISS index over unit-length shot embeddings."""

import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from indexes.threads import cores, side_by_side

SCANNED_ROWS = 1024
PICKED_ROWS = 128  # their copies stay in the cache


def build_embedding_index(path: Path, shape: tuple[int, int], blocks: Iterable[NDArray]) -> None:
    """Embeddings are stored as float16, so this index is exact at half the size of a flat one."""
    rows, dim = shape
    index = faiss.IndexScalarQuantizer(
        dim, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT
    )
    index.ntotal = rows
    # FAISS writes only what it holds in memory. Its file ends with the codes' size and the codes.
    with path.open("wb") as file:
        file.write(faiss.serialize_index(index)[:-8].tobytes())
        file.write(struct.pack("N", rows * index.code_size))
        for block in blocks:
            file.write(np.ascontiguousarray(block, np.float16).data)


class EmbeddingIndex:
    def __init__(self, path: Path) -> None:
        self._index = faiss.read_index(str(path), faiss.IO_FLAG_MMAP_IFC)
        codes = self._index.codes  # type: ignore[attr-defined]
        # A view of bytes, since the file does not align its float16s and NumPy would copy them.
        self._codes = faiss.rev_swig_ptr(codes.data(), codes.size()).reshape(-1, 2 * self._index.d)

    def __len__(self) -> int:
        return len(self._codes)

    def stored(self, rows: slice | NDArray) -> NDArray[np.float16]:
        """A slice is a view of the file, which must not outlive this index."""
        return self._codes[rows].view(np.float16)

    def vectors(self, rows: slice | NDArray) -> NDArray[np.float32]:
        return self.stored(rows).astype(np.float32)

    def scores(self, query: NDArray) -> NDArray[np.float32]:
        """The cosine of every row."""

        def scan(codes: NDArray) -> NDArray[np.float32]:
            return self._score(query, _blocks(codes, SCANNED_ROWS))

        shares = np.array_split(self._codes, cores())
        return np.concatenate(side_by_side(scan, shares))

    def scores_at(self, query: NDArray, rows: NDArray) -> NDArray[np.float32]:
        """In the caller's thread, since the usual few thousand gain nothing from others."""
        blocks = (self._codes.take(each, axis=0) for each in _blocks(rows, PICKED_ROWS))
        return self._score(query, blocks)

    def _score(self, query: NDArray, blocks: Iterable[NDArray]) -> NDArray[np.float32]:
        scores = [np.empty(0, np.float32)]
        with _scanner(self._index, query) as scanner:
            for codes in blocks:
                size = len(codes)  # a heap as large as the block keeps every row
                heap, places = np.full(size, -np.inf, np.float32), np.full(size, size, np.int64)
                into = faiss.swig_ptr(heap), faiss.swig_ptr(places)
                scanner.scan_codes(size, faiss.swig_ptr(codes), None, *into, size)
                # It drops a NaN, which leaves an entry that names the spare place at the end.
                in_order = np.full(size + 1, np.nan, np.float32)
                in_order[places] = heap
                scores.append(in_order[:size])
        return np.concatenate(scores)


@contextmanager
def _scanner(index: Any, query: NDArray) -> Iterator[Any]:
    """It reads float16 rows where they lie, and names each by its place among those given."""
    query = np.ascontiguousarray(query, np.float32).reshape(index.d)
    scanner = index.sq.select_InvertedListScanner(faiss.METRIC_INNER_PRODUCT, None, True, None)
    try:
        scanner.set_query(faiss.swig_ptr(query))
        scanner.set_list(0, 0)
        yield scanner
    finally:
        # Python does not own it, and setting `thisown` corrupts the wrapper's table of types.
        type(scanner).__swig_destroy__(scanner)


def _blocks(array: NDArray, size: int) -> Iterator[NDArray]:
    return (array[start : start + size] for start in range(0, len(array), size))
