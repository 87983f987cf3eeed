"""The one interface of every model, trained or zero-shot."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from shotseek.extractors.frames import Picture
from shotseek.pipeline.common.errors import ModelError
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.concepts.bank import ConceptBank
from shotseek.pipeline.models.card import Card
from shotseek.pipeline.models.stills import Stills
from shotseek.pipeline.models.yardstick import Yardstick
from shotseek.pipeline.store.reading import Ragged

CONCEPT_THRESHOLD = 0.5  # a probability at or below this counts as 0


class Model(ABC):
    """Each side loads when first used, so a search reads no video weights."""

    def __init__(self, folder: Path, card: Card, machine: Machine) -> None:
        self.folder, self.card, self.machine = folder, card, machine
        self.bank = ConceptBank(card.concepts, card.counts)

    @abstractmethod
    def embed_shots(self, features: Sequence[Ragged]) -> tuple[NDArray, NDArray]:
        """From a `Ragged` for each input: unit vectors and concept probabilities."""

    @abstractmethod
    def embed_texts(self, texts: Sequence[str]) -> NDArray:
        """Unit vectors."""

    def check_finite(self, *results: NDArray) -> None:
        """A NaN would be stored for good, or would rank shots at random."""
        if not all(np.isfinite(each).all() for each in results):
            raise ModelError(
                f"The model in {self.folder} gives values that are not finite: its weights or its "
                "features are faulty. `shotseek verify` finds those that were damaged in the store."
            )

    @cached_property
    def yardstick(self) -> Yardstick | None:
        return Yardstick.of(self.folder, self.card)

    @cached_property
    def _stills(self) -> list[Stills]:
        return [Stills(column, self.machine) for column in self.card.inputs]

    def embed_picture(self, picture: Picture) -> NDArray:
        """A unit vector, if the card `takes_pictures`."""
        [vector], _ = self.embed_shots([stills.features(picture) for stills in self._stills])
        self.check_finite(vector)
        return vector

    def reads(self, word: str) -> bool:
        """False if the word is to its embedding as any other that it was not trained on."""
        return True

    def understands(self, text: str) -> bool:
        """False if it would embed the text as it does any other that it has no word of."""
        return True

    def concept_weights(self, text: str) -> dict[int, float]:
        return dict.fromkeys(self.bank.named_in(text), 1.0)
