"""A model of one of the paper's four recipes, opened from its folder."""

from collections.abc import Sequence
from functools import cached_property

import torch
from numpy.typing import NDArray
from torch import nn

from shotseek.pipeline.concepts.words import STOP_WORDS, words
from shotseek.pipeline.models.encoders import Size, TextEncoder, VideoEncoder, concept_decoder
from shotseek.pipeline.models.inputs import Sequences, Vocabulary, shot_inputs
from shotseek.pipeline.models.trained import TrainedModel
from shotseek.pipeline.store.reading import Ragged


class DualTaskModel(TrainedModel):
    @cached_property
    def _size(self) -> Size:
        return Size(**self.card.network["size"])

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.card.network["vocabulary"])

    @cached_property
    def _video(self) -> nn.Module:
        return self._filled("video.", VideoEncoder(self._size, self.card.inputs))

    @cached_property
    def _text(self) -> nn.Module:
        return self._filled("text.", TextEncoder(self._size, len(self._vocabulary)))

    @cached_property
    def _decoder(self) -> nn.Module:
        return self._filled("decoder.", concept_decoder(self._size, len(self.bank)))

    @torch.no_grad()
    def embed_shots(self, features: Sequence[Ragged]) -> tuple[NDArray, NDArray]:
        means, frames = shot_inputs(self.card.inputs, features)
        embeddings = self._video(
            torch.from_numpy(means).to(self._device), Sequences.of(frames, self._device)
        )
        return embeddings.cpu().numpy(), self._decoder(embeddings).cpu().numpy()

    def reads(self, word: str) -> bool:
        return word in self._vocabulary.numbers

    def understands(self, text: str) -> bool:
        known = map(self.reads, set(words(text)) - STOP_WORDS)
        return any(known) or bool(self.bank.named_in(text))

    @torch.no_grad()
    def embed_texts(self, texts: Sequence[str]) -> NDArray:
        return self._text(Sequences.of(self._vocabulary.encode(texts), self._device)).cpu().numpy()
