"""A store of V3C1's size, grown from real SigLIP 2 embeddings so that it clusters as they do.

A shot is a real clip, moved once for its video and once for itself by draws from the real clips'
covariance. Its concepts are those of the zero-shot model that stand out in it. A fixed nonlinear
map then widens shots and sentences alike to 2,048 dimensions, all of them in use.
"""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save

import shotseek
from shotseek.pipeline.common.digests import keys_of
from shotseek.pipeline.common.machine import Machine, weights_folder
from shotseek.pipeline.common.progress import Progress
from shotseek.pipeline.concepts.lists import read_concepts
from shotseek.pipeline.models.card import WEIGHTS, Card
from shotseek.pipeline.models.inputs import shot_means
from shotseek.pipeline.models.loading import RECIPES
from shotseek.pipeline.models.model import Model
from shotseek.pipeline.models.sentences import BACKBONE, Sentences
from shotseek.pipeline.models.zero_shot import built_in_texts, shipped_vectors
from shotseek.pipeline.store.generation import current_generation
from shotseek.pipeline.store.reading import Ragged, offsets_of
from shotseek.pipeline.store.seals import seal_and_move
from shotseek.pipeline.store.shot_table import ShotTable, Video
from shotseek.pipeline.store.store import Store

DIM, CONCEPTS = 2048, 14_528
SHOTS_A_VIDEO, VIDEOS_A_FOLDER = 145, 75  # V3C1's mean; a folder is a hundredth of it
BLOCK_SHOTS, SEGMENT_BLOCKS = 32 * SHOTS_A_VIDEO, 16
THETA = 0.3
DEVIATIONS = 2.0  # more concepts pass than in the zero-shot model, as in a trained one


def _unit(vectors: NDArray) -> NDArray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class Reciting(Model):
    """Knows its sentences' embeddings by heart, so that scoring is timed apart from encoding."""

    @cached_property
    def _known(self) -> dict[str, NDArray]:
        known = json.loads((self.folder / "sentences.json").read_bytes())
        return {text: np.array(vector, np.float32) for text, vector in known.items()}

    def embed_texts(self, texts: Sequence[str]) -> NDArray:
        return np.stack([self._known[text] for text in texts])

    def embed_shots(self, features: Sequence[Ragged]) -> tuple[NDArray, NDArray]:
        raise NotImplementedError("Its shots are synthesised.")


RECIPES["reciting"] = f"{__name__}:Reciting"
# Queries name the built-in concepts. The rest are copies of their scores, on other shots.
NAMES = [*(real := read_concepts()), *(f"copy{number}" for number in range(CONCEPTS - len(real)))]
CARD = Card("reciting", [], DIM, "fusion", THETA, {"ordinary": "widened"}, NAMES)


def shot_table(count: int) -> ShotTable:
    video_of, place = np.divmod(np.arange(count, dtype=np.int32), SHOTS_A_VIDEO)
    names = [f"{video // VIDEOS_A_FOLDER}/{video}" for video in range(video_of[-1] + 1)]
    ids = [f"{names[v]}_{n + 1}" for v, n in zip(video_of.tolist(), place.tolist(), strict=True)]
    videos = [Video(name, f"{name}.mp4") for name in names]
    return ShotTable(videos, ids, keys_of(ids), video_of, 3.0 * place, 3.0 * (place + 1))


class Synthesiser:
    def __init__(self, clips: Path, clips_store: Path) -> None:
        shotseek.index(clips, clips_store, backbones=BACKBONE, shots="whole")
        generation = current_generation(Store(clips_store))
        column = [each for each in generation.store.feature_columns() if each.name == BACKBONE][-1]
        real = _unit(shot_means([generation.store.column(column).read(generation.shots.keys)]))
        self._mean = real.mean(0)
        self._clips = real - self._mean
        # A few clips span only part of the space. Those held out show how much lies outside it.
        held_out, span = (
            self._clips[::10],
            np.linalg.qr(np.delete(self._clips, np.s_[::10], 0).T)[0],
        )
        self._unseen = 1 - float(np.square(held_out @ span).sum() / np.square(held_out).sum())
        self.sentences = Sentences(column, Machine(weights_folder(None, None)))
        shipped = shipped_vectors(self.sentences)
        self._built_in = {
            name: np.stack([shipped[text] for text in texts])
            for name, texts in built_in_texts().items()
        }
        self._concepts = self._built_in["everyday"]
        self._random = np.random.default_rng(0)
        self._widening = self._normal(len(self._mean), DIM)

    def _normal(self, *shape: int) -> NDArray:
        return self._random.standard_normal(shape, np.float32)

    def _widen(self, vectors: NDArray) -> NDArray:
        return _unit(np.tanh(vectors @ self._widening))

    def _variations(self, count: int) -> NDArray:
        clips, dim = self._clips.shape
        seen = self._normal(count, clips) @ self._clips * ((1 - self._unseen) / clips) ** 0.5
        variance = float(np.square(self._clips).mean())
        return seen + self._normal(count, dim) * (self._unseen * variance) ** 0.5

    def _shots(self, count: int) -> NDArray:
        videos = -(-count // SHOTS_A_VIDEO)
        centres = (self._random.choice(self._clips, videos) + self._variations(videos)) / 2
        own = self._variations(count) * 0.5**0.5
        return _unit(self._mean + centres.repeat(SHOTS_A_VIDEO, 0)[:count] + own)

    def _cells(self, shots: NDArray) -> Ragged:
        cosines = shots @ self._concepts.T
        above = (cosines - cosines.mean(1, keepdims=True)) / cosines.std(1, keepdims=True)
        found = above > DEVIATIONS
        scores = 1 / (1 + np.exp(DEVIATIONS - above[found]))
        cells = np.stack([np.nonzero(found)[1], scores], axis=1, dtype=np.float32)
        copies = np.arange(CONCEPTS // len(self._concepts))
        donors = (np.arange(len(shots))[:, None] + SHOTS_A_VIDEO * copies) % len(shots)
        every = Ragged(cells, offsets_of(found.sum(1))).take(donors.ravel())
        firsts = np.tile(copies * len(self._concepts), len(shots)).astype(np.float32)
        every.values[:, 0] += firsts.repeat(every.lengths)
        return Ragged(every.values, every.offsets[:: len(copies)])

    def new_store(self, path: Path, sentences: Sequence[str]) -> Store:
        store = Store.open_or_create(path)
        vectors = self._widen(self.sentences.encode_and_keep(sentences, "queries")).tolist()
        with store.draft() as draft:
            CARD.save(draft)
            yardstick = {name: self._widen(each) for name, each in self._built_in.items()}
            (draft / WEIGHTS).write_bytes(save(yardstick))
            known = dict(zip(sentences, vectors, strict=True))
            (draft / "sentences.json").write_text(json.dumps(known))
            seal_and_move(draft, store.model_folder(CARD.id))
        return store

    def add_shots(self, store: Store, start: int, stop: int) -> None:
        table, (embeddings, concepts) = shot_table(stop), CARD.columns
        firsts = range(start, stop, BLOCK_SHOTS)
        with Progress("Synthesising", stop - start, "shots") as progress:
            for segment in range(0, len(firsts), SEGMENT_BLOCKS):
                with store.writing(CARD.columns) as writers:
                    for first in firsts[segment : segment + SEGMENT_BLOCKS]:
                        block = slice(first, first + BLOCK_SHOTS)
                        keys, ids = table.keys[block], table.ids[block]
                        cells = self._cells(shots := self._shots(len(ids)))
                        writers[embeddings].add(keys, ids, np.ones(len(ids)), [self._widen(shots)])
                        writers[concepts].add(keys, ids, cells.lengths, [cells.values])
                        progress.advance(len(ids))
