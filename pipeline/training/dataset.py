"""Captioned clips as tensors."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from shotseek.pipeline.concepts.bank import ConceptBank
from shotseek.pipeline.models.inputs import Sequences
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.training.clips import Captioned, clip_features


class Dataset:
    def __init__(
        self,
        captioned: Captioned,
        inputs: Sequence[ColumnSpec],
        bank: ConceptBank,
        device: torch.device,
        scratch: Path,
    ) -> None:
        self.sentences, self.clip_of = captioned.sentences, captioned.clip_of
        self.clip_count = len(captioned.clips)
        self.caption_counts = np.bincount(self.clip_of)
        self.bank, self.device = bank, device
        self._means, self._frames = clip_features(captioned.clips, inputs, scratch)
        mentions: list[Counter[int]] = [Counter() for _ in captioned.clips]
        for clip, sentence in zip(self.clip_of, self.sentences, strict=True):
            mentions[clip].update(bank.held_by(sentence))
        self._mentions = [np.array([list(each), list(each.values())], int) for each in mentions]

    def __len__(self) -> int:
        return len(self.clip_of)

    def spread(self, most: int) -> NDArray:
        """An even sample of the clips."""
        return np.unique(np.linspace(0, self.clip_count - 1, most).astype(int))

    def means(self, clips: NDArray) -> Tensor:
        return torch.from_numpy(self._means[clips]).to(self.device)

    def videos(self, clips: NDArray) -> tuple[Tensor, Sequences]:
        return self.means(clips), Sequences.of(self._frames.take(clips), self.device)

    def mentions(self, clips: NDArray) -> NDArray[np.float32]:
        """How many of each clip's captions hold each concept."""
        mentions = np.zeros((len(clips), len(self.bank)), np.float32)
        for row, clip in enumerate(clips):
            concepts, counts = self._mentions[clip]
            mentions[row, concepts] = counts
        return mentions

    def labels(self, clips: NDArray) -> Tensor:
        """A clip has the concepts in any of its captions."""
        return torch.from_numpy(self.mentions(clips).clip(max=1)).to(self.device)
