"""Rank a generation's shots for a sentence."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from indexes.concepts import ConceptMatrix
from indexes.embeddings import EmbeddingIndex
from indexes.fusion import best_rows, fuse, normalise
from pipeline.choices import Mode, check_choice
from pipeline.concepts.words import words
from pipeline.errors import InputError, StoreError
from pipeline.machine import Machine
from pipeline.models.loading import load_model
from pipeline.models.model import Model
from pipeline.search.results import Hit, ModelUse, Results
from pipeline.store.generation import ABSENT_ROWS, CONCEPT_MATRIX, EMBEDDING_INDEX, Generation
from pipeline.store.seals import check_sizes
from pipeline.store.store import Store

MOST_QUERY_CHARACTERS = 2000
_PREAMBLE = re.compile(r"\s*find\s+shots\s+of\b", re.IGNORECASE)


@dataclass
class ModelSearch:
    """One model with its two indexes."""

    name: str
    model: Model
    folder: Path = field(repr=False)

    @cached_property
    def _embeddings(self) -> EmbeddingIndex:
        return EmbeddingIndex(self.folder / EMBEDDING_INDEX)

    @cached_property
    def _concepts(self) -> ConceptMatrix:
        return ConceptMatrix(self.folder / CONCEPT_MATRIX)

    @cached_property
    def _absent(self) -> NDArray:
        return np.load(self.folder / ABSENT_ROWS)

    def _cosines(self, text: str) -> NDArray:
        cosines = self._embeddings.scores(self.model.embed_texts([text])[0])
        if 0 < len(self._absent) < len(cosines):  # a shot with no embedding ties with the worst
            cosines[self._absent] = np.delete(cosines, self._absent).min()
        return cosines

    def score(self, text: str, mode: Mode | None, theta: float | None) -> tuple[NDArray, ModelUse]:
        card = self.model.card
        mode = mode or (card.mode if theta is None else "fusion")
        weights = {} if mode == "embedding" else self.model.concept_weights(text)
        fell_back = mode != "embedding" and not weights
        if not weights:
            mode, theta, scores = "embedding", 0.0, normalise(self._cosines(text))
        elif mode == "concept":
            theta, scores = 1.0, normalise(self._concepts.scores(weights))
        else:
            theta = card.theta if theta is None else theta
            scores = fuse(self._cosines(text), self._concepts.scores(weights), theta)
        concepts = [card.concepts[number] for number in weights]
        return scores, ModelUse(self.name, mode, theta, concepts, fell_back)


class Searcher:
    def __init__(self, store: Store, generation: Generation, machine: Machine) -> None:
        self._store, self._generation, self._machine = store, generation, machine
        self._models: dict[str, ModelSearch] = {}

    def search(
        self, query: str, k: int, mode: Mode | None, models: Sequence[str], theta: float | None
    ) -> Results:
        text = query_text(query)
        if k < 1:
            raise InputError(f"k should be 1 or more, not {k}.")
        if theta is not None and not 0 <= theta <= 1:
            raise InputError(f"theta should be from 0 to 1, not {theta}.")
        if mode is not None:
            check_choice("mode", mode, get_args(Mode))
        scored = [each.score(text, mode, theta) for each in self._chosen(models)]
        scores = np.mean([each for each, _ in scored], axis=0)
        hits = [self._hit(row, float(scores[row])) for row in best_rows(scores, k).tolist()]
        return Results(query, self._generation.number, [use for _, use in scored], hits)

    def _chosen(self, names: Sequence[str]) -> list[ModelSearch]:
        manifest = self._generation.manifest
        if not manifest.models:
            raise StoreError(
                f"{self._store.path} has no model to search with: make one with `shotseek train` "
                "and add it with `shotseek index --model DIR`, or add `--model zero-shot`."
            )
        # A model's folder will do for its name, since that is what `index` was given.
        names = list(dict.fromkeys(Path(name).name for name in names)) or manifest.default_models
        for name in names:
            check_choice("model", name, manifest.models)
            if name not in self._models:
                folder = self._store.model_folder(manifest.models[name])
                check_sizes(folder)
                model = load_model(folder, self._machine)
                indexes = self._generation.folder / manifest.models[name]
                self._models[name] = ModelSearch(name, model, indexes)
        return [self._models[name] for name in names]

    def _hit(self, row: int, score: float) -> Hit:
        table, source = self._generation.shots, self._generation.manifest.origin.source
        video = table.videos[table.video_of[row]]
        start, end = (
            None if math.isnan(times[row]) else round(float(times[row]), 3)
            for times in (table.starts, table.ends)
        )
        path = f"{source}/{video.path}" if video.path else None
        return Hit(table.ids[row], video.id, start, end, score, path, video.title)


def query_text(query: str) -> str:
    if len(query) > MOST_QUERY_CHARACTERS:
        raise InputError(f"A query may have {MOST_QUERY_CHARACTERS} characters, not {len(query)}.")
    preamble = _PREAMBLE.match(query)
    text = " ".join(query[preamble.end() if preamble else 0 :].split())
    if not words(text):
        raise InputError(f"The query {query!r} has no words to search for.")
    return text.encode(errors="replace").decode()  # a command line may hold bytes that are not text
