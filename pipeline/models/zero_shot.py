"""Search with SigLIP 2 as published: no training, and concepts from a list."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from extractors.backbones.catalogue import BACKBONES
from extractors.backbones.siglip import SentenceEncoder
from extractors.backbones.weights import find_weights
from extractors.runtime import choose_runtime
from pipeline.concepts.lists import read_concepts
from pipeline.digests import cache_folder, fingerprint
from pipeline.features import backbone_column
from pipeline.models.card import WEIGHTS, ZERO_SHOT, Card
from pipeline.models.model import Model
from pipeline.progress import Progress
from pipeline.store.columns import ColumnSpec
from pipeline.store.reading import Ragged

BACKBONE = "siglip2"
PROMPT = "a photo of {}"
# A concept is found in a shot if it fits this many standard deviations better than an everyday
# concept does on average. SigLIP's own sigmoid would find next to nothing.
DEVIATIONS = 2.0
PROMPTS_AT_ONCE = 32


def zero_shot_card(features: ColumnSpec, concepts: Sequence[str] | None) -> Card:
    everyday = read_concepts()
    network = {"prompt": PROMPT, "deviations": DEVIATIONS, "everyday": fingerprint(everyday)}
    names = list(concepts or everyday)
    return Card(ZERO_SHOT, [features], features.width, "embedding", 0.1, network, names)


def _unit(vectors: NDArray) -> NDArray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)


class ZeroShotModel(Model):
    @cached_property
    def _encoder(self) -> SentenceEncoder:
        self.card.check_inputs(ZERO_SHOT, [backbone_column(BACKBONE, self.machine.weights)])
        weights = find_weights(BACKBONES[BACKBONE], self.machine.weights)
        return SentenceEncoder(weights, choose_runtime(self.machine.device))

    @cached_property
    def _vectors(self) -> dict[str, NDArray]:
        return load_file(self.folder / WEIGHTS)

    def embed_texts(self, texts: Sequence[str]) -> NDArray:
        return self._encoder(texts).numpy()

    def embed_shots(self, features: Sequence[Ragged]) -> tuple[NDArray, NDArray]:
        [frames] = features
        sums = np.add.reduceat(_unit(frames.values.astype(np.float32)), frames.offsets[:-1])
        embeddings = _unit(sums)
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
        self.card.save(self.folder)

    def _concept_vectors(self, names: Sequence[str]) -> NDArray:
        """Takes most of a minute on a small CPU, so it is done once for all of a user's stores."""
        prompts = [PROMPT.format(name) for name in names]
        cached = cache_folder() / f"concepts-{fingerprint([self.card.inputs[0].id, prompts])}.npy"
        with suppress(OSError, ValueError, EOFError):
            return np.load(cached)
        blocks = []
        with Progress("Encoding concepts", len(prompts), "concepts") as progress:
            for start in range(0, len(prompts), PROMPTS_AT_ONCE):
                blocks.append(self.embed_texts(prompts[start : start + PROMPTS_AT_ONCE]))
                progress.advance(len(blocks[-1]))
        vectors = np.concatenate(blocks)
        _save_if_possible(cached, vectors)
        return vectors


def _save_if_possible(path: Path, vectors: NDArray) -> None:
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"{uuid.uuid4().hex}.npy")
        np.save(draft, vectors)
        draft.replace(path)
