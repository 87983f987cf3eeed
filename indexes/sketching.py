"""Make the sketches that `indexes.sketches` scans. Only this and the quantiser need torch."""

from pathlib import Path

import faiss
import numpy as np
import torch
from numpy.typing import NDArray

from shotseek.indexes import quantising
from shotseek.indexes.arrays import save_array
from shotseek.indexes.embeddings import EmbeddingIndex
from shotseek.indexes.sketches import AXES, CENTROIDS, MEAN
from shotseek.indexes.threads import on_one_thread

PAIRS = 256  # of principal components, at 4 bits each
TRAINING_ROWS = 16_384
SHARD_ROWS = 1 << 16  # a thread scans a shard, whose results fit its cache
BLOCK_ROWS = 8192


def _on(device: torch.device | str, embeddings: EmbeddingIndex, rows: slice) -> torch.Tensor:
    """torch widens float16 several times as fast as FAISS or NumPy do."""
    return torch.from_numpy(embeddings.stored(rows)).to(device).float()


def train_sketcher(folder: Path, embeddings: EmbeddingIndex, device: torch.device | str) -> None:
    rows = slice(None, None, max(1, len(embeddings) // TRAINING_ROWS))
    sample = _on(device, embeddings, rows)
    sample -= (mean := sample.mean(0))
    axes = quantising.paired_axes(sample, PAIRS)
    folder.mkdir()
    centroids = quantising.train_centroids(sample @ axes.T)
    for name, values in {AXES: axes, MEAN: mean, CENTROIDS: centroids}.items():
        save_array(folder / name, values.cpu().numpy())


def build_sketch(
    folder: Path, sketcher: Path, embeddings: EmbeddingIndex, device: torch.device | str
) -> None:
    axes, mean, centroids = (
        torch.from_numpy(np.load(sketcher / name)).to(device) for name in (AXES, MEAN, CENTROIDS)
    )
    folder.mkdir()
    for number, first in enumerate(range(0, len(embeddings), SHARD_ROWS)):
        stop = min(first + SHARD_ROWS, len(embeddings))
        blocks = (
            _on(device, embeddings, slice(start, min(start + BLOCK_ROWS, stop)))
            for start in range(first, stop, BLOCK_ROWS)
        )
        codes = [quantising.encode(each.sub_(mean) @ axes.T, centroids).cpu() for each in blocks]
        path = folder / f"{number:05d}.faiss"
        on_one_thread(_write_shard, path, centroids.cpu().numpy(), torch.cat(codes).numpy())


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
