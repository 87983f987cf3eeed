"""A short code for each embedding, from which one quick scan estimates every cosine.

The code is a 4-bit product quantiser over the principal components, in FAISS's fast-scan layout.
"""

from pathlib import Path

import faiss
import numpy as np
from numpy.typing import NDArray

from shotseek.indexes.threads import side_by_side
from shotseek.operating_system import keep_some_freed_memory

AXES, MEAN, CENTROIDS = "axes.npy", "mean.npy", "centroids.npy"


class Sketch:
    def __init__(self, sketcher: Path, folders: list[Path]) -> None:
        """Its rows are those of `folders`, one after another."""
        self._axes, self._mean = np.load(sketcher / AXES), np.load(sketcher / MEAN)
        paths = [path for folder in folders for path in sorted(folder.glob("[0-9]*.faiss"))]
        self._shards = side_by_side(faiss.read_index, map(str, paths))
        self._ends = np.cumsum([shard.ntotal for shard in self._shards])
        [is_quick] = side_by_side(_can_scan_in_place, self._shards[:1])
        self._scan = _scan_in_place if is_quick else _scan_as_documented
        keep_some_freed_memory()

    def estimate(self, query: NDArray) -> NDArray[np.float32]:
        query = np.asarray(query, np.float32)
        # Not by BLAS, whose threads would go on spinning while ours scan.
        turned, offset = np.einsum("ij,j->i", self._axes, query), (self._mean * query).sum()
        estimates = np.empty(self._ends[-1], np.float32)

        def scan(shard: faiss.Index, end: int) -> None:
            self._scan(shard, turned, offset, estimates[end - shard.ntotal : end])

        side_by_side(scan, self._shards, self._ends)
        return estimates


def _scan_in_place(shard: faiss.Index, query: NDArray, offset: float, out: NDArray) -> None:
    """It copies nothing, and counts on the scores coming in the rows' order."""
    found = faiss.RangeSearchResult(1)
    shard.range_search_c(1, faiss.swig_ptr(query), -np.inf, found)  # type: ignore[attr-defined]
    scores = faiss.rev_swig_ptr(found.distances, int(faiss.rev_swig_ptr(found.lims, 2)[1]))
    if len(scores) < len(out):
        return _scan_as_documented(shard, query, offset, out)
    np.add(scores, offset, out=out)


def _scan_as_documented(shard: faiss.Index, query: NDArray, offset: float, out: NDArray) -> None:
    _, scores, rows = shard.range_search(query[None], -np.inf)
    # FAISS leaves out a row whose every code is the worst, as when most rows have no embedding.
    out[:] = (scores.min() if len(scores) else 0) + offset
    out[rows] = scores + offset


def _can_scan_in_place(shard: faiss.Index) -> bool:
    """FAISS does not promise it, so it is tried."""
    query = np.linspace(-1, 1, shard.d, dtype=np.float32)
    quick, documented = np.zeros((2, shard.ntotal), np.float32)
    try:
        _scan_in_place(shard, query, 0, quick)
    except (AttributeError, TypeError, ValueError):
        return False
    _scan_as_documented(shard, query, 0, documented)
    return np.array_equal(quick, documented)
