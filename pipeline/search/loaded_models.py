"""A generation's models, each loaded when a search first needs it."""

from threading import Lock

from shotseek.indexes.model_index import ModelIndex
from shotseek.pipeline.common.errors import StoreError
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.concepts.bank import ConceptBank
from shotseek.pipeline.models.loading import load_model
from shotseek.pipeline.search.ensemble import for_preset, read_weights, shares
from shotseek.pipeline.search.request import SearchOptions
from shotseek.pipeline.search.scoring import Scorer
from shotseek.pipeline.store.generation import Generation


class LoadedModels:
    def __init__(self, generation: Generation, machine: Machine) -> None:
        self._store, self._generation, self.machine = generation.store, generation, machine
        self._scorers: dict[str, Scorer] = {}
        self._loading = Lock()

    def ensemble(self, options: SearchOptions) -> dict[str, float]:
        """Each model's share of the score."""
        manifest = self._generation.manifest
        if not manifest.models:
            raise StoreError(
                f"{self._store.path} has no model to search with: make one with `shotseek train` "
                "and add it with `shotseek index --model DIR`, or add `--model zero-shot`."
            )
        usual = list(manifest.models) if options.preset else manifest.default_models
        weights = read_weights(options.models or usual, manifest.models)
        if options.preset:
            weights = for_preset(
                options.preset, weights, lambda n: self.scorer(n).model.card.recipe
            )
        return shares(weights)

    def banks(self, options: SearchOptions) -> list[ConceptBank]:
        return [self.scorer(name).model.bank for name in self.ensemble(options)]

    def scorer(self, name: str) -> Scorer:
        with self._loading:
            if name not in self._scorers:
                id_ = self._generation.manifest.models[name]
                self._store.check(folder := self._store.model_folder(id_))
                model = load_model(folder, self.machine)
                self._scorers[name] = Scorer(model, ModelIndex(self._generation.folder / id_))
            return self._scorers[name]
