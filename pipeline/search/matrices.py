"""What a search works on, as whole arrays whose rows are the shots by video and time."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from shotseek.pipeline.common.choices import check_choice
from shotseek.pipeline.common.digests import Keys
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.models.model import Model
from shotseek.pipeline.search.request import SearchRequest
from shotseek.pipeline.search.searcher import Searcher
from shotseek.pipeline.search.stored_features import mean_features, reader_with_parts
from shotseek.pipeline.store.reading import offsets_of

BLOCK_ROWS = 16384
SENTENCES_AT_ONCE = 64


class Matrices:
    def __init__(self, searcher: Searcher) -> None:
        self._searcher, self._models, self._shots = searcher, searcher.models, searcher.shots
        self._table, self._order = self._shots.table, self._shots.order
        self._parts = np.argsort(self._order.places[self._table.parts.shot_of], kind="stable")

    def shots(self) -> dict[str, NDArray]:
        table, rows = self._table, self._order.rows
        videos, firsts = table.video_of[rows], self._order.bounds[:-1].clip(max=len(rows) - 1)
        keys = [self._shots.keys.key(row) for row in rows[firsts].tolist()] if len(rows) else []
        return {
            "shot": np.array(table.ids, object)[rows],
            "video": np.array([video.id for video in table.videos], object)[videos],
            "key": np.array(keys, object)[videos],
            "start": table.starts[rows],
            "end": table.ends[rows],
        }

    def parts(self) -> dict[str, NDArray]:
        parts, shots = self._table.parts, self._table.parts.shot_of[self._parts]
        starts, ends = self._table.starts[shots], self._table.ends[shots]
        return {
            "row": self._order.places[shots],
            "start": starts + parts.starts[self._parts] * (ends - starts),
            "end": starts + parts.ends[self._parts] * (ends - starts),
        }

    def _keys(self, of_parts: bool) -> Keys:
        table = self._table
        return table.parts.keys[self._parts] if of_parts else table.keys[self._order.rows]

    def _name(self, name: str | None) -> str:
        manifest = self._shots.generation.manifest
        known = [*manifest.models, *self._models.features]
        if name is None and len(usual := manifest.default_models or known) != 1:
            raise InputError(f"Name one model or kind of features: {', '.join(known) or 'none'}.")
        check_choice("model", name := usual[0] if name is None else name, known)
        return name

    def _model(self, name: str | None) -> Model:
        return self._models.model(self._name(name))

    def embeddings(self, name: str | None, of_parts: bool, dtype: str) -> NDArray:
        check_choice("dtype", dtype, ["float16", "float32", "float64"])
        card, keys = self._model(name).card, self._keys(of_parts)
        if features := self._models.features.get(self._name(name)):
            return mean_features(reader_with_parts(self._shots, features), keys).astype(dtype)
        reader, vectors = (
            self._shots.column(card.columns[0]),
            np.zeros((len(keys), card.dim), dtype),
        )
        for start in range(0, len(keys), BLOCK_ROWS):
            stored = reader.read(keys[start : start + BLOCK_ROWS])
            vectors[start + np.flatnonzero(stored.lengths)] = stored.values
        return vectors

    def queries(self, sentences: Sequence[str], name: str | None) -> NDArray:
        model, starts = self._model(name), range(0, len(sentences), SENTENCES_AT_ONCE)
        blocks = (model.embed_texts(sentences[at : at + SENTENCES_AT_ONCE]) for at in starts)
        return np.concatenate([np.empty((0, model.card.dim)), *blocks], dtype=np.float32)

    def concept_names(self, name: str | None) -> list[str]:
        return list(self._model(name).card.concepts)

    def concepts(self, name: str | None, of_parts: bool) -> csr_array:
        card, keys = self._model(name).card, self._keys(of_parts)
        cells = self._shots.column(card.columns[1]).read(keys)
        numbers, scores = cells.values.T.copy()
        shape = (len(keys), len(card.concepts))
        return csr_array((scores, numbers.astype(np.int32), cells.offsets), shape=shape)

    def query_concepts(self, sentences: Sequence[str], name: str | None) -> csr_array:
        model = self._model(name)
        rows = [sorted(model.concept_weights(text).items()) for text in sentences]
        cells = np.array([cell for row in rows for cell in row], np.float32).reshape(-1, 2)
        numbers, weights = cells.T.copy()
        offsets, shape = offsets_of(np.array([*map(len, rows)], int)), (len(rows), len(model.bank))
        return csr_array((weights, numbers.astype(np.int32), offsets), shape=shape)

    def scores(self, request: SearchRequest) -> NDArray:
        if request.then is not None:
            raise InputError("A search with `then` scores pairs of shots, and not each shot.")
        found = self._searcher.retrieve(request)
        kept = slice(None) if found.among is None else found.among
        scores = np.full(len(self._table), np.nan, np.float32)
        scores[kept] = found.first.by_shot.all[kept]
        return scores[self._order.rows]
