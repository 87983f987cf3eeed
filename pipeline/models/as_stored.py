"""Stored features as they are: a shot's embedding is their mean, and no sentence has one."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.models.card import Card
from shotseek.pipeline.models.inputs import shot_means, unit_rows
from shotseek.pipeline.models.model import Model
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.reading import Ragged


def card_of(features: ColumnSpec) -> Card:
    """It is never saved."""
    return Card("features", [features], features.width, "embedding", 0, {}, [])


class FeaturesAsStored(Model):
    def embed_shots(self, features: Sequence[Ragged]) -> tuple[NDArray, NDArray]:
        embeddings = unit_rows(shot_means(features))
        return embeddings, np.empty((len(embeddings), 0), np.float32)

    def understands(self, text: str) -> bool:
        return False

    def embed_texts(self, texts: Sequence[str]) -> NDArray:
        raise InputError(
            f"The features {self.card.inputs[0].name} have no model to read a sentence with: "
            "search them with --like or --vector."
        )
