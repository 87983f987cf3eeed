"""An exact FAISS index over unit-length shot embeddings.

Writing and scanning it quickly relies on more than FAISS promises. So each is first tried on a few
rows, and a FAISS that fails the trial is used by a slower way.
"""

import struct
from collections.abc import Iterable, Iterator
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import faiss
import numpy as np
from numpy.typing import NDArray

from shotseek.indexes.threads import cores, on_one_thread, side_by_side

SCANNED_ROWS = 1024
PICKED_ROWS = 128  # their copies stay in the cache
_TRIAL = np.arange(24, dtype=np.float16).reshape(3, 8)


def build_embedding_index(path: Path, shape: tuple[int, int], blocks: Iterable[NDArray]) -> None:
    """Embeddings are stored as float16, so this index is exact at half the size of a flat one."""
    with path.open("wb") as file:
        if _can_stream():
            _stream(file, shape, blocks)
        else:
            file.write(faiss.serialize_index(_in_memory(shape[1], blocks)).data)


def _in_memory(dim: int, blocks: Iterable[NDArray]) -> Any:
    index = faiss.IndexScalarQuantizer(
        dim, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT
    )
    for block in blocks:
        on_one_thread(index.add, block.astype(np.float32))
    return index


def _trial_index() -> Any:
    return _in_memory(_TRIAL.shape[1], [_TRIAL])


def _stream(file: BinaryIO, shape: tuple[int, int], blocks: Iterable[NDArray]) -> None:
    """FAISS writes only what is in memory. Its file ends with the codes' size and the codes."""
    index = _in_memory(shape[1], [])
    index.ntotal = shape[0]
    file.write(faiss.serialize_index(index)[:-8].tobytes())
    file.write(struct.pack("N", index.ntotal * index.code_size))
    for block in blocks:
        file.write(np.ascontiguousarray(block, np.float16).data)


@cache
def _can_stream() -> bool:
    try:
        _stream(ours := BytesIO(), _TRIAL.shape, [_TRIAL])
    except (AttributeError, RuntimeError):
        return False
    return ours.getvalue() == faiss.serialize_index(_trial_index()).tobytes()


class EmbeddingIndex:
    def __init__(self, path: Path) -> None:
        self._index = faiss.read_index(str(path), faiss.IO_FLAG_MMAP_IFC)
        self._is_quick = _can_scan()
        self._codes = _codes_in(self._index) if self._is_quick else _copied_codes(self._index)

    def __len__(self) -> int:
        return len(self._codes)

    @property
    def dim(self) -> int:
        return self._index.d

    def stored(self, rows: slice | NDArray) -> NDArray[np.float16]:
        """A slice is a view of the file, which must not outlive this index."""
        return self._codes[rows].view(np.float16)

    def vectors(self, rows: slice | NDArray) -> NDArray[np.float32]:
        return self.stored(rows).astype(np.float32)

    def scores(self, query: NDArray) -> NDArray[np.float32]:
        """The cosine of every row."""

        def scan(codes: NDArray) -> NDArray[np.float32]:
            return self._score(query, _blocks(codes, SCANNED_ROWS))

        return np.concatenate(side_by_side(scan, np.array_split(self._codes, cores())))

    def scores_at(self, query: NDArray, rows: NDArray) -> NDArray[np.float32]:
        """In the caller's thread, since the usual few thousand gain nothing from others."""
        blocks = (self._codes.take(each, axis=0) for each in _blocks(rows, PICKED_ROWS))
        return self._score(query, blocks)

    def _score(self, query: NDArray, blocks: Iterable[NDArray]) -> NDArray[np.float32]:
        query = np.ascontiguousarray(query, np.float32).reshape(self._index.d)
        if self._is_quick:
            scores = _scan(self._index, query, blocks)
        else:  # not by BLAS, which rounds a row differently by its place in the block
            scores = [(codes.view(np.float16) * query).sum(1) for codes in blocks]
        return np.concatenate([np.empty(0, np.float32), *scores])


def _codes_in(index: Any) -> NDArray[np.uint8]:
    """A view of bytes, since the file does not align its float16s and NumPy would copy them."""
    return faiss.rev_swig_ptr(index.codes.data(), index.codes.size()).reshape(-1, 2 * index.d)


def _copied_codes(index: Any) -> NDArray[np.uint8]:
    vectors = np.empty((index.ntotal, index.d), np.float16)
    for number, block in enumerate(_blocks(vectors, SCANNED_ROWS)):
        block[:] = on_one_thread(index.reconstruct_n, number * SCANNED_ROWS, len(block))
    return vectors.view(np.uint8)


def _scan(index: Any, query: NDArray, blocks: Iterable[NDArray]) -> list[NDArray]:
    """The scanner reads float16 rows where they lie, and names each by its place in its block."""
    scanner = index.sq.select_InvertedListScanner(faiss.METRIC_INNER_PRODUCT, None, True, None)
    try:
        scanner.set_query(faiss.swig_ptr(query))
        scanner.set_list(0, 0)
        scores = []
        for codes in blocks:
            size = len(codes)  # a heap as large as the block keeps every row
            heap, places = np.full(size, -np.inf, np.float32), np.full(size, size, np.int64)
            into = faiss.swig_ptr(heap), faiss.swig_ptr(places)
            scanner.scan_codes(size, faiss.swig_ptr(codes), None, *into, size)
            # It drops a NaN, which leaves an entry that names the spare place at the end.
            in_order = np.full(size + 1, np.nan, np.float32)
            in_order[places] = heap
            scores.append(in_order[:size])
        return scores
    finally:
        # Python does not own it, and setting `thisown` corrupts the wrapper's table of types.
        type(scanner).__swig_destroy__(scanner)


@cache
def _can_scan() -> bool:
    index, query = _trial_index(), np.arange(8, dtype=np.float32)
    try:
        codes = _codes_in(index)
        is_float16 = np.array_equal(codes.view(np.float16), _TRIAL)
        return is_float16 and np.array_equal(_scan(index, query, [codes]), [_TRIAL @ query])
    except (AttributeError, IndexError, RuntimeError, TypeError, ValueError):
        return False


def _blocks(array: NDArray, size: int) -> Iterator[NDArray]:
    return (array[start : start + size] for start in range(0, len(array), size))
