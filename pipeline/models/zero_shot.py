"""Search with an encoder as published: no training, and concepts from a list."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from shotseek.pipeline.common.digests import fingerprint
from shotseek.pipeline.concepts.lists import read_concepts
from shotseek.pipeline.models.card import WEIGHTS, ZERO_SHOT, Card
from shotseek.pipeline.models.inputs import shot_means, unit_rows
from shotseek.pipeline.models.model import Model
from shotseek.pipeline.models.same_weights import FILES, recorded_in
from shotseek.pipeline.models.sentences import Sentences
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.reading import Ragged

PROMPT = "a photo of {}"
# A concept is found in a shot if it fits this many standard deviations better than an everyday
# concept does on average. SigLIP's own sigmoid would find next to nothing.
DEVIATIONS = 2.0
# The built-in concepts' vectors for each built-in encoder, which take a CPU minutes to encode.
SHIPPED = Path(__file__).with_name("everyday")


def zero_shot_card(features: ColumnSpec, concepts: Sequence[str] | None) -> Card:
    everyday = read_concepts()
    network = {"prompt": PROMPT, "deviations": DEVIATIONS, "everyday": fingerprint(everyday)}
    names = list(concepts or everyday)
    return Card(ZERO_SHOT, [features], features.width, "embedding", 0.1, network, names)


def everyday_prompts() -> list[str]:
    return [PROMPT.format(name) for name in read_concepts()]


def shipped_name(sentences: Sentences) -> str:
    """Other weights, another tokenizer or other prompts find nothing under their name."""
    return fingerprint([sentences.id, everyday_prompts()])


def shipped_vectors(sentences: Sentences) -> dict[str, NDArray]:
    path = SHIPPED / f"{sentences.name}.safetensors"
    vectors = load_file(path).get(shipped_name(sentences)) if path.exists() else None
    return {} if vectors is None else dict(zip(everyday_prompts(), unit_rows(vectors), strict=True))


class ZeroShotModel(Model):
    @cached_property
    def _sentences(self) -> Sentences:
        return Sentences(self.card.inputs[0], self.machine, recorded_in(self.folder))

    @cached_property
    def _vectors(self) -> dict[str, NDArray]:
        return load_file(self.folder / WEIGHTS)

    def embed_texts(self, texts: Sequence[str]) -> NDArray:
        return self._sentences.encode(texts)

    def embed_shots(self, features: Sequence[Ragged]) -> tuple[NDArray, NDArray]:
        embeddings = unit_rows(shot_means(features))
        # The yardstick is always the built-in list, so a score depends neither on the other
        # shots nor on which other concepts the user listed.
        everyday = embeddings @ self._vectors["everyday"].T
        mean, spread = everyday.mean(axis=1, keepdims=True), everyday.std(axis=1, keepdims=True)
        deviations = (embeddings @ self._vectors["concepts"].T - mean) / spread.clip(min=1e-6)
        return embeddings, (1 + np.tanh((deviations - self.card.network["deviations"]) / 2)) / 2

    def create(self) -> None:
        """Fill the model's folder."""
        vectors = {
            "everyday": self._concept_vectors(read_concepts()),
            "concepts": self._concept_vectors(self.card.concepts),
        }
        (self.folder / WEIGHTS).write_bytes(save(vectors))
        (self.folder / FILES).write_text(json.dumps(self._sentences.files))
        self.card.save(self.folder)
        self._sentences.prepare()

    def _concept_vectors(self, names: Sequence[str]) -> NDArray:
        prompts, known = [PROMPT.format(name) for name in names], shipped_vectors(self._sentences)
        if new := [prompt for prompt in prompts if prompt not in known]:
            known |= zip(new, self._sentences.encode_and_keep(new, "concepts"), strict=True)
        return np.stack([known[prompt] for prompt in prompts])
