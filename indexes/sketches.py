"""A short code for each embedding, from which one quick scan estimates every cosine.

The code is a 4-bit product quantiser over the principal components, in FAISS's fast-scan layout.
"""

from pathlib import Path

import faiss
import numpy as np
import torch
from numpy.typing import NDArray

from indexes import quantising
from indexes.arrays import save_array
from indexes.embeddings import EmbeddingIndex
from indexes.threads import side_by_side

PAIRS = 256  # of principal components, at 4 bits each
TRAINING_ROWS = 16_384
SHARD_ROWS = 1 << 16  # a thread scans a shard, whose results fit its cache
BLOCK_ROWS = 8192
AXES, MEAN, CENTROIDS = "axes.npy", "mean.npy", "centroids.npy"


def train_sketcher(folder: Path, embeddings: EmbeddingIndex, device: torch.device) -> None:
    rows = slice(None, None, max(1, len(embeddings) // TRAINING_ROWS))
    sample = embeddings.on(device, rows)
    sample -= (mean := sample.mean(0))
    axes = quantising.paired_axes(sample, PAIRS)
    folder.mkdir()
    centroids = quantising.train_centroids(sample @ axes.T)
    for name, values in {AXES: axes, MEAN: mean, CENTROIDS: centroids}.items():
        save_array(folder / name, values.cpu().numpy())


def build_sketch(
    folder: Path, sketcher: Path, embeddings: EmbeddingIndex, device: torch.device
) -> None:
    axes, mean, centroids = (
        torch.from_numpy(np.load(sketcher / name)).to(device) for name in (AXES, MEAN, CENTROIDS)
    )
    folder.mkdir()
    for number, first in enumerate(range(0, len(embeddings), SHARD_ROWS)):
        stop = min(first + SHARD_ROWS, len(embeddings))
        blocks = (
            embeddings.on(device, slice(start, min(start + BLOCK_ROWS, stop)))
            for start in range(first, stop, BLOCK_ROWS)
        )
        codes = [quantising.encode(each.sub_(mean) @ axes.T, centroids).cpu() for each in blocks]
        _write_shard(
            folder / f"{number:05d}.faiss", centroids.cpu().numpy(), torch.cat(codes).numpy()
        )


def _write_shard(path: Path, centroids: NDArray, codes: NDArray) -> None:
    """An inverted file of one list, since only that kind of fast scan gives every row's score."""
    pairs, dim = len(centroids), 2 * len(centroids)
    one_list = faiss.IndexFlatIP(dim)
    one_list.add(np.zeros((1, dim), np.float32))
    plain = faiss.IndexIVFPQ(one_list, dim, 1, pairs, 4, faiss.METRIC_INNER_PRODUCT)
    plain.by_residual, plain.is_trained = False, True
    faiss.copy_array_to_vector(centroids.ravel(), plain.pq.centroids)
    plain.add_sa_codes(codes)
    # FAISS's own writer only prints an error met on closing.
    path.write_bytes(faiss.serialize_index(faiss.IndexIVFPQFastScan(plain)).tobytes())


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
