"""A short code for each embedding, from which one quick scan estimates every cosine.

The code is a 4-bit product quantiser over the principal components, in FAISS's fast-scan layout.
"""

from pathlib import Path

import faiss
import numpy as np
from numpy.typing import NDArray

from indexes.threads import side_by_side

AXES, MEAN, CENTROIDS = "axes.npy", "mean.npy", "centroids.npy"


class Sketch:
    def __init__(self, sketcher: Path, folders: list[Path]) -> None:
        """Its rows are those of `folders`, one after another."""
        self._axes, self._mean = np.load(sketcher / AXES), np.load(sketcher / MEAN)
        paths = [path for folder in folders for path in sorted(folder.glob("[0-9]*.faiss"))]
        self._shards = [faiss.read_index(str(path)) for path in paths]
        self._ends = np.cumsum([shard.ntotal for shard in self._shards])
        # glibc keeps twice the largest block that it has seen freed, if that was under 32 MiB.
        # Or it would hand back each query's arrays, and the next would fault them in again.
        np.empty(31 << 20, np.uint8)

    def estimate(self, query: NDArray) -> NDArray[np.float32]:
        query = np.asarray(query, np.float32)
        # Not by BLAS, whose threads would go on spinning while ours scan.
        turned, offset = np.einsum("ij,j->i", self._axes, query), (self._mean * query).sum()
        estimates = np.empty(self._ends[-1], np.float32)

        def scan(shard: faiss.Index, end: int) -> None:
            found = faiss.RangeSearchResult(1)
            shard.range_search_c(1, faiss.swig_ptr(turned), -np.inf, found)  # type: ignore[attr-defined]
            # They come in the rows' order.
            scores = faiss.rev_swig_ptr(found.distances, int(faiss.rev_swig_ptr(found.lims, 2)[1]))
            np.add(scores, offset, out=estimates[end - shard.ntotal : end])

        side_by_side(scan, self._shards, self._ends)
        return estimates
