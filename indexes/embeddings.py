"""An exact FAISS index over unit-length shot embeddings."""

from collections.abc import Iterable
from pathlib import Path

import faiss
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from indexes.threads import side_by_side

BLOCK_VALUES = 1 << 18  # as float32 they stay in the cache
LEAST_SHARE = 512  # rows; fewer are done before another core has woken


def write_index(index: faiss.Index, path: Path) -> None:
    with path.open("wb") as file:  # FAISS's own writer only prints an error met on closing
        faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))  # type: ignore[attr-defined]


def _vectors_of(index: faiss.Index) -> NDArray[np.float16]:
    """A view, good for as long as the index lives."""
    codes = index.codes  # type: ignore[attr-defined]
    return faiss.rev_swig_ptr(codes.data(), codes.size()).view(np.float16).reshape(-1, index.d)


def build_embedding_index(path: Path, shape: tuple[int, int], blocks: Iterable[NDArray]) -> None:
    """Embeddings are stored as float16, so this index is exact at half the size of a flat one."""
    rows, dim = shape
    index = faiss.IndexScalarQuantizer(
        dim, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT
    )
    # Filled in place: `add` would convert each value twice, and double its memory as it grows.
    index.codes.resize(rows * index.code_size)
    vectors = _vectors_of(index)
    for block in blocks:
        vectors[index.ntotal : index.ntotal + len(block)] = block
        index.ntotal += len(block)
    write_index(index, path)


class EmbeddingIndex:
    def __init__(self, path: Path) -> None:
        self._index = faiss.read_index(str(path), faiss.IO_FLAG_MMAP_IFC)
        # torch widens float16 several times as fast as FAISS or NumPy do.
        self._vectors = torch.from_numpy(_vectors_of(self._index))

    def __len__(self) -> int:
        return len(self._vectors)

    def vectors(self, rows: slice | NDArray) -> NDArray[np.float32]:
        return self._vectors[rows].float().numpy()

    def on(self, device: torch.device, rows: slice) -> Tensor:
        return self._vectors[rows].to(device).float()

    def scores(self, query: NDArray, rows: NDArray | None = None) -> NDArray[np.float32]:
        """The cosine of every row, or of these."""
        count = len(self) if rows is None else len(rows)
        scores, query = np.empty(count, np.float32), np.asarray(query, np.float32)
        size = max(LEAST_SHARE, -(-count // torch.get_num_threads()))

        def score(start: int) -> None:
            part = slice(start, start + size)
            if rows is None:
                _score(self._vectors[part], None, query, scores[part])
            else:
                _score(self._vectors, torch.from_numpy(rows[part]), query, scores[part])

        side_by_side(score, range(0, count, size))
        return scores


def _score(vectors: Tensor, rows: Tensor | None, query: NDArray, scores: NDArray) -> None:
    step = max(1, BLOCK_VALUES // len(query))
    # One pair of buffers, since fresh memory for each block costs more than the sums do.
    picked, widened = (torch.empty(step, len(query), dtype=t) for t in (torch.half, torch.float))
    for start in range(0, len(scores), step):
        part = slice(start, start + step)
        size = len(scores[part])
        block = (
            vectors[part]
            if rows is None
            else torch.index_select(vectors, 0, rows[part], out=picked[:size])
        )
        np.vecdot(widened[:size].copy_(block).numpy(), query, out=scores[part])
