"""Train and apply the sketch's product quantiser, on a CPU or a GPU.

FAISS has no GPU form of a 4-bit quantiser, so this arithmetic is torch's, and FAISS takes the
centroids and codes.
"""

import torch
from torch import Tensor

LEVELS = 16  # centroids for each pair of components
TRAINING_ROUNDS, TRAINING_POINTS = 25, 4096
CPU_ROWS = 512  # at once, so that their distances stay in the cache


def paired_axes(centred: Tensor, most_pairs: int) -> Tensor:
    """Principal axes. Each strong one shares its 4 bits with a weak one, and so gets most."""
    dim = centred.shape[1]
    pairs = min(most_pairs, -(-dim // 2))
    axes = centred.new_zeros(2 * pairs, dim)
    axes[:dim] = torch.linalg.eigh(centred.T @ centred).eigenvectors.T.flip(0)[: 2 * pairs]
    return torch.stack([axes[:pairs], axes[pairs:].flip(0)], dim=1).flatten(0, 1)


def train_centroids(turned: Tensor) -> Tensor:
    """Pairs x LEVELS x 2, by k-means in each pair's plane."""
    turned = turned[:: max(1, len(turned) // TRAINING_POINTS)]
    points = turned.unflatten(1, (-1, 2)).transpose(0, 1).contiguous()
    # They start spread along the strong component, where nearly all the variance is.
    ranks = ((torch.arange(LEVELS) + 0.5) / LEVELS * len(turned)).long()
    centroids = points.take_along_dim(points[..., :1].argsort(1)[:, ranks], 1)
    for _ in range(TRAINING_ROUNDS):
        nearest = _nearest(turned, centroids).T[..., None].expand_as(points)
        sums, counts = (
            torch.zeros_like(centroids).scatter_add_(1, nearest, each)
            for each in (points, torch.ones_like(points))
        )
        centroids = torch.where(counts > 0, sums / counts, centroids)
    return centroids


def encode(turned: Tensor, centroids: Tensor) -> Tensor:
    """A row of bytes for each row, with two codes in a byte as FAISS packs them."""
    codes = torch.nn.functional.pad(_nearest(turned, centroids), (0, len(centroids) % 2)).byte()
    return codes[:, ::2] | codes[:, 1::2] << 4


def _nearest(turned: Tensor, centroids: Tensor) -> Tensor:
    lengths = centroids.square().sum(2)[:, None]
    blocks = turned.unflatten(1, (-1, 2)).split(CPU_ROWS if turned.is_cpu else len(turned))
    distances = (lengths.baddbmm(each.transpose(0, 1), centroids.mT, alpha=-2) for each in blocks)
    return torch.cat([each.argmin(2).T for each in distances])
