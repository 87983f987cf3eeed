"""Captioned clips as tensors."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pipeline.concepts.bank import ConceptBank
from pipeline.models.inputs import Sequences, Vocabulary
from pipeline.store.columns import ColumnSpec
from pipeline.training.clips import Captioned, clip_features


class Dataset:
    def __init__(
        self,
        captioned: Captioned,
        inputs: Sequence[ColumnSpec],
        vocabulary: Vocabulary,
        bank: ConceptBank,
        device: torch.device,
        scratch: Path,
    ) -> None:
        self.clip_of = captioned.clip_of
        self.clip_count = len(captioned.clips)
        self.named = [bank.named_in(sentence) for sentence in captioned.sentences]
        self._means, self._frames = clip_features(captioned.clips, inputs, scratch)
        self._words = vocabulary.encode(captioned.sentences)
        self._device, self._concept_count = device, len(bank)
        # A clip's labels are the concepts in any of its captions.
        labels: list[set[int]] = [set() for _ in captioned.clips]
        for clip, concepts in zip(self.clip_of, self.named, strict=True):
            labels[clip].update(concepts)
        self._labels = [np.fromiter(each, np.int64) for each in labels]

    def __len__(self) -> int:
        return len(self.clip_of)

    def videos(self, clips: NDArray) -> tuple[Tensor, Sequences]:
        means = torch.from_numpy(self._means[clips]).to(self._device)
        return means, Sequences.of(self._frames.take(clips), self._device)

    def texts(self, captions: NDArray) -> Sequences:
        return Sequences.of(self._words.take(captions), self._device)

    def labels(self, clips: NDArray) -> Tensor:
        labels = np.zeros((len(clips), self._concept_count), np.float32)
        for row, clip in enumerate(clips):
            labels[row, self._labels[clip]] = 1
        return torch.from_numpy(labels).to(self._device)
