"""Judge a network on held-out captions, and choose how it searches."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from indexes.fusion import fuse
from pipeline.choices import Mode
from pipeline.models.encoders import DualTaskNetwork
from pipeline.models.model import CONCEPT_THRESHOLD
from pipeline.training.dataset import Dataset

CUTOFFS = (1, 5, 10)
THETAS = (0.1, 0.2, 0.3, 0.5)
BATCH = 512


@dataclass(frozen=True)
class Scores:
    embedding: NDArray  # captions x clips
    probabilities: NDArray  # clips x concepts


@torch.no_grad()
def score(network: DualTaskNetwork, data: Dataset) -> Scores:
    def batches(count: int) -> list[NDArray]:
        return np.split(np.arange(count), range(BATCH, count, BATCH))

    network.eval()
    videos = torch.cat([network.video(*data.videos(part)) for part in batches(data.clip_count)])
    texts = torch.cat([network.text(data.texts(part)) for part in batches(len(data))])
    return Scores((texts @ videos.T).cpu().numpy(), network.decoder(videos).cpu().numpy())


def _recalls(direction: str, ranks: NDArray) -> dict[str, float]:
    return {f"{direction} R@{k}": 100 * float(np.mean(ranks <= k)) for k in CUTOFFS}


def text_to_video(scores: NDArray, clip_of: NDArray) -> dict[str, float]:
    """A tie counts against the right answer, so that a constant score earns nothing."""
    right = scores[np.arange(len(scores)), clip_of]
    return _recalls("text to video", (~(scores < right[:, None])).sum(axis=1))


def video_to_text(scores: NDArray, clip_of: NDArray) -> dict[str, float]:
    """A clip's rank is that of the best of its captions."""
    own = clip_of[:, None] == np.arange(scores.shape[1])
    best = scores.max(axis=0, where=own, initial=-np.inf)
    return _recalls("video to text", 1 + (~(scores < best) & ~own).sum(axis=0))


def recalls(network: DualTaskNetwork, data: Dataset) -> dict[str, float]:
    scores = score(network, data).embedding
    return text_to_video(scores, data.clip_of) | video_to_text(scores, data.clip_of)


def choose_search(network: DualTaskNetwork, data: Dataset) -> tuple[Mode, float]:
    """The best theta for fusion, and whether fusion with it beats the embedding alone."""
    scores = score(network, data)
    found = (scores.probabilities * (scores.probabilities > CONCEPT_THRESHOLD)).T
    concept = np.stack([found[named].sum(axis=0) for named in data.named])

    def quality(theta: float) -> float:
        return sum(text_to_video(fuse(scores.embedding, concept, theta), data.clip_of).values())

    theta = max(THETAS, key=quality)
    return "fusion" if quality(theta) > quality(0) else "embedding", theta
