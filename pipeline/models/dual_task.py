"""A trained dual-task model, opened from its folder."""

from collections.abc import Sequence
from functools import cached_property

import torch
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from torch import nn

from extractors.runtime import choose_device
from pipeline.errors import ModelError
from pipeline.models.card import WEIGHTS
from pipeline.models.encoders import Size, TextEncoder, VideoEncoder, concept_decoder
from pipeline.models.inputs import Sequences, Vocabulary, shot_inputs
from pipeline.models.model import Model
from pipeline.store.reading import Ragged

DUAL_TASK = "dual-task"


class DualTaskModel(Model):
    @cached_property
    def _device(self) -> torch.device:
        return choose_device(self.machine.device)

    @cached_property
    def _size(self) -> Size:
        return Size(**self.card.network["size"])

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.card.network["vocabulary"])

    @cached_property
    def _video(self) -> nn.Module:
        return self._filled("video", VideoEncoder(self._size, self.card.inputs))

    @cached_property
    def _text(self) -> nn.Module:
        return self._filled("text", TextEncoder(self._size, len(self._vocabulary)))

    @cached_property
    def _decoder(self) -> nn.Module:
        return self._filled("decoder", concept_decoder(self._size, len(self.bank)))

    def _filled(self, name: str, part: nn.Module) -> nn.Module:
        path = self.folder / WEIGHTS
        try:
            with safe_open(path, framework="pt") as file:
                part.load_state_dict({k: file.get_tensor(f"{name}.{k}") for k in part.state_dict()})
        except (SafetensorError, RuntimeError) as error:
            raise ModelError(
                f"{path} does not hold the network that its model describes."
            ) from error
        return part.eval().to(self._device)

    @torch.no_grad()
    def embed_shots(self, features: Sequence[Ragged]) -> tuple[NDArray, NDArray]:
        means, frames = shot_inputs(self.card.inputs, features)
        embeddings = self._video(
            torch.from_numpy(means).to(self._device), Sequences.of(frames, self._device)
        )
        return embeddings.cpu().numpy(), self._decoder(embeddings).cpu().numpy()

    @torch.no_grad()
    def embed_texts(self, texts: Sequence[str]) -> NDArray:
        return self._text(Sequences.of(self._vocabulary.encode(texts), self._device)).cpu().numpy()
