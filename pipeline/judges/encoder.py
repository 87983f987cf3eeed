"""An encoder that the store has no embeddings of: it embeds the few shots' pictures on the spot."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from threading import Lock

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from shotseek.extractors.backbones.naming import encoder_named
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.judges.cache import kept_features
from shotseek.pipeline.judges.judge import Judge
from shotseek.pipeline.models.inputs import unit_rows
from shotseek.pipeline.models.sentences import Sentences
from shotseek.pipeline.models.stills import Stills
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.features import backbone_column

RECENT_SENTENCES = 128


class EncoderJudge(Judge):
    gives_probabilities = False

    def __init__(self, encoder: str, machine: Machine) -> None:
        self._encoder, self._machine = encoder, machine
        self._vector = lru_cache(RECENT_SENTENCES)(lambda text: self._sentences.encode([text])[0])
        self._turn = Lock()  # the network takes every core

    @cached_property
    def _column(self) -> ColumnSpec:
        return backbone_column(encoder_named(self._encoder), self._machine.weights)

    @cached_property
    def _sentences(self) -> Sentences:
        return Sentences(self._column, self._machine)

    @cached_property
    def _stills(self) -> Stills:
        return Stills(self._column, self._machine)

    @property
    def id(self) -> str:
        return f"{self._column.id} {self._sentences.id}"

    def load(self) -> None:
        """The weights were fetched for `id`, and each tower loads in seconds, if it is needed."""

    def score(self, jpegs: Sequence[bytes], sentence: str, deadline: float) -> float:
        with self._turn:
            rows = np.stack([kept_features(self._column.id, jpeg, self._embed) for jpeg in jpegs])
            [shot] = unit_rows(unit_rows(rows).mean(axis=0, keepdims=True))
            return float(shot @ self._vector(sentence))

    def _embed(self, picture: Image.Image) -> NDArray:
        return self._stills.features(np.array(picture)).values
