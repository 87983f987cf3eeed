"""Rank a generation's shots for a query, and say why."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from threading import Lock

from numpy.typing import NDArray

from indexes.fusion import mix
from indexes.model_index import ModelIndex
from pipeline.errors import InputError, StoreError
from pipeline.machine import Machine
from pipeline.models.loading import load_model
from pipeline.search.ensemble import for_preset, read_weights, shares
from pipeline.search.parts import best_index_rows, by_best_part, part_at
from pipeline.search.query import Query, check_count, parse, sentences, written
from pipeline.search.ranking import Ranked, Scores, Sequel, best_by_video, mean_of, page
from pipeline.search.reading import Reading, query_scores
from pipeline.search.request import Refinement, System
from pipeline.search.results import Hit, Results
from pipeline.search.scoring import Scorer
from pipeline.search.shots import Shots
from pipeline.store.generation import Generation


class Searcher:
    def __init__(
        self, generation: Generation, machine: Machine, shots: Shots | None = None
    ) -> None:
        self._store, self._generation, self._machine = generation.store, generation, machine
        self.shots = shots or Shots(generation)
        self._scorers: dict[str, Scorer] = {}
        self._loading = Lock()

    def search(
        self,
        query: str,
        k: int,
        system: System,
        folders: Sequence[str] = (),
        refined: Refinement | None = None,
    ) -> Results:
        check_count("k", k)
        refined = refined or Refinement()
        has_example = refined.like is not None or refined.picture is not None
        typed = parse(query) if query.strip() or not (has_example or refined.edits.add) else None
        first = refined.edits.applied_to(typed)
        if first is None and not has_example:
            raise InputError(f"Nothing is left of the query {query!r} to search for.")
        second = None if refined.then is None else parse(refined.then)
        among = None
        if folders or refined.videos:
            among = self.shots.rows_within(folders, refined.videos)

        ensemble, parts = self.ensemble(system), []
        if has_example:
            example, able = self._example_scores(refined, ensemble, system.exact)
            parts.append(example)
            ensemble = ensemble if first or second else able
        readings = self._readings(ensemble, system, first)
        if first:
            parts.append(query_scores(first, readings, system.exact))
        by_row = reduce(mean_of, parts)
        scores = by_best_part(by_row, self.shots.table)

        if second is None:
            hits = self._hits(self._page(scores, among, k, refined), by_row, readings)
        else:
            later_readings = self._readings(ensemble, system, second)
            later = query_scores(second, later_readings, system.exact)
            sequel = Sequel(by_best_part(later, self.shots.table), self.shots.order, refined.within)
            found = self._page(mean_of(scores, sequel.scores), sequel.among(among), k, refined)
            followers = self._hits(sequel.best(found[0]), later, later_readings)
            pairs = zip(self._hits(found, by_row, readings), followers, strict=True)
            hits = [replace(hit, then=follower) for hit, follower in pairs]
            readings = self._readings(ensemble, system, first, second)

        uses = [reading.use() for reading in readings]
        lacking = [use.unknown_words for use in uses if len(self.scorer(use.name).model.bank)]
        unknown = [w for w in next(iter(lacking), []) if all(w in each for each in lacking)]
        rewritten = None if first == typed else written(first)
        return Results(query, self._generation.number, uses, hits, unknown, rewritten)

    def score(self, query: str, system: System) -> NDArray:
        """Of every shot, exactly."""
        return self.read(query, replace(system, exact=True))[0].all

    def read(self, query: str, system: System) -> tuple[Scores, list[Reading]]:
        parsed = parse(query)
        readings = self._readings(self.ensemble(system), system, parsed)
        by_row = query_scores(parsed, readings, system.exact)
        return by_best_part(by_row, self.shots.table), readings

    def _readings(
        self, ensemble: Mapping[str, float], system: System, *queries: Query | None
    ) -> list[Reading]:
        parts = [part for query in queries for part in sentences(query)]
        return [
            Reading(name, self.scorer(name), share, parts, system)
            for name, share in ensemble.items()
        ]

    def _example_scores(
        self, refined: Refinement, ensemble: Mapping[str, float], exact: bool
    ) -> tuple[Scores, dict[str, float]]:
        """By the models that can embed the shot or the picture, which are returned too."""
        from pipeline.search.pictures import read_picture

        example: int | NDArray
        if refined.picture is None:
            example = self.shots.row(refined.like or "")
            why = f"has an embedding of {refined.like}, since that shot lacks their features"
        else:
            example = read_picture(refined.picture)
            why = "can embed a picture, since their features were imported under a name"
        vectors = {
            name: vector
            for name in ensemble
            if (vector := self.scorer(name).example_vector(example)) is not None
        }
        if not vectors:
            raise InputError(f"None of the models in use ({', '.join(ensemble)}) {why}.")
        able = shares({name: ensemble[name] for name in vectors})
        terms = [(able[n], self.scorer(n).index.cosines(vectors[n], exact)) for n in able]
        return Scores(partial(mix, terms), any(signal.exact for _, signal in terms)), able

    def _page(self, scores: Scores, among: NDArray | None, k: int, refined: Refinement) -> Ranked:
        def best(count: int) -> Ranked:
            if refined.per_video is None:
                return scores.best(count, among)
            return best_by_video(scores, among, self.shots.table.video_of, refined.per_video, count)

        return page(best, refined.offset, k)

    def _hits(self, found: Ranked, by_row: Scores, readings: Sequence[Reading]) -> list[Hit]:
        """A long shot is explained by its best part."""
        (shots, scores), table = found, self.shots.table
        rows = best_index_rows(by_row, table, shots)
        concepts = [each for reading in readings for each in reading.explain(rows)]
        return [
            self.shots.hit(
                shot,
                float(scores[rank]),
                tuple(each[rank] for each in concepts),
                part_at(table, row),
            )
            for rank, (shot, row) in enumerate(zip(shots.tolist(), rows.tolist(), strict=True))
        ]

    def ensemble(self, system: System) -> dict[str, float]:
        """Each model's share of the score."""
        manifest = self._generation.manifest
        if not manifest.models:
            raise StoreError(
                f"{self._store.path} has no model to search with: make one with `shotseek train` "
                "and add it with `shotseek index --model DIR`, or add `--model zero-shot`."
            )
        usual = list(manifest.models) if system.preset else manifest.default_models
        weights = read_weights(system.models or usual, manifest.models)
        if system.preset:
            weights = for_preset(system.preset, weights, lambda n: self.scorer(n).model.card.recipe)
        return shares(weights)

    def scorer(self, name: str) -> Scorer:
        with self._loading:
            if name not in self._scorers:
                id_ = self._generation.manifest.models[name]
                self._store.check(folder := self._store.model_folder(id_))
                model = load_model(folder, self._machine)
                self._scorers[name] = Scorer(model, ModelIndex(self._generation.folder / id_))
            return self._scorers[name]
