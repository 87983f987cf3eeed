"""Search with an encoder as published: no training, and concepts from a list."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from shotseek.pipeline.common.digests import fingerprint
from shotseek.pipeline.concepts.lists import ORDINARY, read_concepts
from shotseek.pipeline.models.card import WEIGHTS, ZERO_SHOT, Card
from shotseek.pipeline.models.inputs import shot_means, unit_rows
from shotseek.pipeline.models.model import Model
from shotseek.pipeline.models.same_weights import FILES, recorded_in
from shotseek.pipeline.models.sentences import Sentences
from shotseek.pipeline.models.yardstick import RECIPE, needed_deviations, probability
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.reading import Ragged

PROMPT = "a photo of {}"
# A concept is found as surely as a hit among 1,000 shots is, so it depends on no other shot.
DEVIATIONS = round(needed_deviations(1000), 2)
# The built-in lists' vectors for each built-in encoder, which take a CPU minutes to encode.
SHIPPED = Path(__file__).with_name("everyday")


def zero_shot_card(features: ColumnSpec, concepts: Sequence[str] | None) -> Card:
    everyday = read_concepts()
    network = {"prompt": PROMPT, "deviations": DEVIATIONS, "everyday": fingerprint(everyday)}
    network |= {"ordinary": fingerprint([read_concepts(ORDINARY), RECIPE])}
    names = list(concepts or everyday)
    return Card(ZERO_SHOT, [features], features.width, "embedding", 0.1, network, names)


def built_in_texts() -> dict[str, list[str]]:
    """Together they are the yardstick, whichever concepts the user lists."""
    prompts = [PROMPT.format(name) for name in read_concepts()]
    return {"everyday": prompts, "ordinary": read_concepts(ORDINARY)}


def shipped_name(sentences: Sentences, texts: list[str]) -> str:
    """Other weights, another tokenizer or other texts find nothing under their name."""
    return fingerprint([sentences.id, texts])


def shipped_vectors(sentences: Sentences) -> dict[str, NDArray]:
    path = SHIPPED / f"{sentences.name}.safetensors"
    shipped = load_file(path) if path.exists() else {}
    return {
        text: vector
        for texts in built_in_texts().values()
        if (name := shipped_name(sentences, texts)) in shipped
        for text, vector in zip(texts, unit_rows(shipped[name]), strict=True)
    }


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
        if not self.yardstick:  # an earlier release's, which is only asked to embed a picture
            embeddings = unit_rows(shot_means(features))
            return embeddings, np.zeros((len(embeddings), len(self.bank)), np.float32)
        [shots] = features
        frames = unit_rows(shots.values)
        frames *= self.yardstick.weights(frames)[:, None]
        embeddings = unit_rows(np.add.reduceat(frames, shots.offsets[:-1]))
        concepts, usual = self._vectors["concepts"], self.yardstick.usual(embeddings)
        above = (embeddings @ concepts.T - usual.mean[:, None]) / usual.spread[:, None].clip(1e-6)
        needed = self.card.network["deviations"] - self.yardstick.bonus(concepts)
        return embeddings, probability(above - needed)

    def create(self) -> None:
        """Fill the model's folder."""
        texts = built_in_texts() | {"concepts": [*map(PROMPT.format, self.card.concepts)]}
        vectors = {name: self._encoded(each) for name, each in texts.items()}
        (self.folder / WEIGHTS).write_bytes(save(vectors))
        (self.folder / FILES).write_text(json.dumps(self._sentences.files))
        self.card.save(self.folder)
        self._sentences.prepare()

    def _encoded(self, texts: Sequence[str]) -> NDArray:
        known = shipped_vectors(self._sentences)
        if new := [text for text in texts if text not in known]:
            known |= zip(new, self._sentences.encode_and_keep(new, "concepts"), strict=True)
        return np.stack([known[text] for text in texts])
