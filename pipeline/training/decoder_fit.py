"""Fit the `pretrained` recipe's concept decoder, in closed form."""

import numpy as np
import torch
from torch import Tensor

from shotseek.pipeline.models.adapters import Decoder
from shotseek.pipeline.training.dataset import Dataset

RIDGE = 5.0
# A concept is found in this many times the clips whose captions hold it, since captions leave
# much unsaid.
GENEROSITY = 3
MOST_FOUND = 0.7
CLIPS_AT_ONCE = 4096


def fit_decoder(decoder: Decoder, embeddings: Tensor, priors: Tensor, data: Dataset) -> None:
    """Ridge regression from a clip's embedding to how often its captions hold each concept.

    Each direction is shrunk towards its prior, so a concept of few clips leans on SigLIP.
    """
    centred = embeddings - embeddings.mean(0)
    scatter = centred.T @ centred
    moments, held = torch.zeros_like(priors), priors.new_zeros(len(priors))
    for clips in np.array_split(np.arange(data.clip_count), -(-data.clip_count // CLIPS_AT_ONCE)):
        shares = embeddings.new_tensor(data.mentions(clips) / data.caption_counts[clips, None])
        moments += shares.sqrt().T @ centred[clips]
        held += (shares > 0).sum(0)

    def squares(directions: Tensor) -> Tensor:
        return ((directions @ scatter) * directions).sum(1, keepdim=True).clamp(min=1e-12)

    scaled = priors * (priors * moments).sum(1, keepdim=True).clamp(min=0) / squares(priors)
    identity = torch.eye(len(scatter), device=scatter.device)
    directions = torch.linalg.solve(scatter + RIDGE * identity, (moments + RIDGE * scaled).T).T
    decoder.directions.copy_(directions / (squares(directions) / len(centred)).sqrt())
    decoder.thresholds.copy_(_thresholds(embeddings, decoder.directions, held / len(embeddings)))


def _thresholds(embeddings: Tensor, directions: Tensor, prevalence: Tensor) -> Tensor:
    sample = embeddings[:: -(-len(embeddings) // CLIPS_AT_ONCE)]
    ranked = (directions @ sample.T).sort(descending=True).values
    found = ((GENEROSITY * prevalence).clamp(max=MOST_FOUND) * len(sample)).long().clamp(min=1)
    # Halfway between the last clip that has the concept and the first that does not.
    return ranked.gather(1, torch.stack([found - 1, found], dim=1)).mean(1)
