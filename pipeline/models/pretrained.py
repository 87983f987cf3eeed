"""A model of the `pretrained` recipe, opened from its folder."""

from collections.abc import Sequence
from functools import cached_property

import torch
from numpy.typing import NDArray

from shotseek.pipeline.models.adapters import AdaptedNetwork
from shotseek.pipeline.models.inputs import shot_means
from shotseek.pipeline.models.sentences import BACKBONE, Sentences
from shotseek.pipeline.models.trained import TrainedModel
from shotseek.pipeline.store.reading import Ragged


class PretrainedModel(TrainedModel):
    @property
    def _encoder(self) -> str:
        return self.card.network.get("encoder", BACKBONE)

    @cached_property
    def _network(self) -> AdaptedNetwork:
        references = self.card.network["references"]
        return self._filled(
            "", AdaptedNetwork(self.card.inputs, self._encoder, len(self.bank), references)
        )

    @cached_property
    def _sentences(self) -> Sentences:
        [column] = (column for column in self.card.inputs if column.name == self._encoder)
        return Sentences(column, self.machine, self.card.network.get("files"))

    @torch.no_grad()
    def embed_shots(self, features: Sequence[Ragged]) -> tuple[NDArray, NDArray]:
        means = torch.from_numpy(shot_means(features)).to(self._device)
        embeddings = self._network.embed_shots(means)
        return embeddings.cpu().numpy(), self._network.decoder(embeddings).cpu().numpy()

    @torch.no_grad()
    def embed_texts(self, texts: Sequence[str]) -> NDArray:
        vectors = torch.from_numpy(self._sentences.encode(texts)).to(self._device)
        return self._network.embed_texts(texts, vectors, self.bank).cpu().numpy()
