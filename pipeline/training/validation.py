"""Judge a network on held-out captions, and choose how it searches."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from shotseek.indexes.fusion import fuse
from shotseek.pipeline.common.choices import Mode
from shotseek.pipeline.concepts.bank import ConceptBank
from shotseek.pipeline.models.model import CONCEPT_THRESHOLD
from shotseek.pipeline.training.dataset import Dataset
from shotseek.pipeline.training.learner import Learner

CUTOFFS = (1, 5, 10)
THETAS = (0.1, 0.2, 0.3, 0.5)
MOST_TOPICS = 300


def _recalls(direction: str, ranks: NDArray) -> dict[str, float]:
    return {f"{direction} R@{k}": 100 * float(np.mean(ranks <= k)) for k in CUTOFFS}


def ranks_of(scores: NDArray, clip_of: NDArray) -> NDArray:
    """A tie counts against the right answer, so that a constant score earns nothing."""
    right = scores[np.arange(len(scores)), clip_of]
    return (~(scores < right[:, None])).sum(axis=1)


def text_to_video(scores: NDArray, clip_of: NDArray) -> dict[str, float]:
    return _recalls("text to video", ranks_of(scores, clip_of))


def video_to_text(scores: NDArray, clip_of: NDArray) -> dict[str, float]:
    """A clip's rank is that of the best of its captions."""
    own = clip_of[:, None] == np.arange(scores.shape[1])
    best = scores.max(axis=0, where=own, initial=-np.inf)
    return _recalls("video to text", 1 + (~(scores < best) & ~own).sum(axis=0))


def mean_average_precision(scores: NDArray, relevant: NDArray) -> float:
    """In per cent, over rows. Among equal scores the relevant clips come last."""
    found = np.take_along_axis(relevant, np.lexsort((relevant, -scores)), axis=1)
    precision = found.cumsum(axis=1) / np.arange(1, found.shape[1] + 1)
    return 100 * float(np.mean((precision * found).sum(axis=1) / found.sum(axis=1)))


def concept_topics(
    bank: ConceptBank, mentions: NDArray, caption_counts: NDArray
) -> tuple[list[str], NDArray]:
    """Short queries as users type them, and which clips are relevant to each.

    A concept is relevant to a clip if two of its captions hold it, or its only one.
    """
    relevant = (mentions >= caption_counts.clip(max=2)[:, None]).T
    usable = np.flatnonzero(relevant.sum(axis=1) >= 2)
    spread = np.linspace(0, len(usable), min(len(usable), MOST_TOPICS), endpoint=False)
    chosen = usable[spread.astype(int)]
    return [bank.names[number] for number in chosen], relevant[chosen]


class Validation:
    """Its queries are the captions, and then the topics."""

    def __init__(self, learner: Learner, data: Dataset) -> None:
        self._learner, self._data = learner, data
        captions = learner.choose_captions(data)
        self._clip_of = data.clip_of[captions]
        mentions = data.mentions(np.arange(data.clip_count))
        topics, self._relevant = concept_topics(data.bank, mentions, data.caption_counts)
        self._queries = [*(data.sentences[caption] for caption in captions), *topics]

    @torch.no_grad()
    def _cosines(self, videos: Tensor) -> NDArray:
        texts = self._learner.embed_queries(self._queries)
        return (texts @ videos.T).cpu().numpy()

    def _topic_measures(self, scores: NDArray) -> dict[str, float]:
        if not len(self._relevant):
            return {}
        return {"topic mAP": mean_average_precision(scores[len(self._clip_of) :], self._relevant)}

    def measures(self) -> dict[str, float]:
        """Of the embedding alone."""
        scores = self._cosines(self._learner.embed_all(self._data))
        by_caption = scores[: len(self._clip_of)]
        found = text_to_video(by_caption, self._clip_of) | video_to_text(by_caption, self._clip_of)
        found |= self._topic_measures(scores)
        counted = (v for name, v in found.items() if name.startswith(self._learner.judged_by))
        return {"score": sum(counted), **found}

    @torch.no_grad()
    def choose_search(self) -> tuple[Mode, float]:
        """The best theta for fusion, and whether fusion with it beats the embedding alone."""
        bank = self._data.bank
        if not len(bank):
            return "embedding", 0.0
        videos = self._learner.embed_all(self._data)
        probabilities = self._learner.network.get_submodule("decoder")(videos).cpu().numpy()
        found = (probabilities * (probabilities > CONCEPT_THRESHOLD)).T
        concept = np.stack([found[bank.named_in(query)].sum(axis=0) for query in self._queries])
        embedding = self._cosines(videos)

        def quality(theta: float) -> float:
            scores = fuse(embedding, concept, theta)
            recalls = text_to_video(scores[: len(self._clip_of)], self._clip_of)
            return sum((recalls | self._topic_measures(scores)).values())

        theta = max(THETAS, key=quality)
        return "fusion" if quality(theta) > quality(0) else "embedding", theta
