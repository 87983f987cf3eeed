"""The dual task's two losses. Each is summed over the batch."""

import torch
from torch import Tensor

MARGIN = 0.2
PRESENT_WEIGHT = 0.2
EPSILON = 1e-5


def triplet(similarity: Tensor, clips: Tensor) -> Tensor:
    """Against the hardest negative in each direction. Captions of one clip are not negatives."""
    same_clip = clips[:, None] == clips[None, :]
    negatives = similarity.masked_fill(same_clip, -torch.inf)
    hardest = torch.stack([negatives.amax(dim=1), negatives.amax(dim=0)])
    return (MARGIN + hardest - similarity.diagonal()).clamp(min=0).sum()


def likelihood(predicted: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy averaged apart over a clip's few present and many absent concepts."""

    def mean_cost(probability: Tensor, where: Tensor) -> Tensor:
        return -((probability + EPSILON).log() * where).sum(1) / where.sum(1).clamp(min=1)

    present, absent = mean_cost(predicted, labels), mean_cost(1 - predicted, 1 - labels)
    return (PRESENT_WEIGHT * present + (1 - PRESENT_WEIGHT) * absent).sum()
