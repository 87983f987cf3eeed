"""A generation's models, each loaded when a search first needs it."""

from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from threading import RLock

from shotseek.indexes.model_index import ModelIndex
from shotseek.pipeline.common.errors import InputError, StoreError
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.concepts.bank import ConceptBank
from shotseek.pipeline.models.as_stored import FeaturesAsStored, card_of
from shotseek.pipeline.models.card import Card
from shotseek.pipeline.models.loading import load_model
from shotseek.pipeline.models.model import Model
from shotseek.pipeline.models.yardstick import has_yardstick
from shotseek.pipeline.search.ensemble import for_preset, read_weights, shares
from shotseek.pipeline.search.request import SearchOptions, SearchRequest
from shotseek.pipeline.search.saved_concepts import saved_names
from shotseek.pipeline.search.scoring import Scorer
from shotseek.pipeline.search.shot_lookup import ShotLookup
from shotseek.pipeline.search.stored_features import features_index, searchable_features
from shotseek.pipeline.store.columns import ColumnSpec


class LoadedModels:
    def __init__(self, shots: ShotLookup, machine: Machine) -> None:
        self._shots, generation = shots, shots.generation
        self._store, self._generation, self.machine = generation.store, generation, machine
        self._models: dict[str, Model] = {}
        self._scorers: dict[str, Scorer] = {}
        self._loading = RLock()

    @cached_property
    def features(self) -> dict[str, ColumnSpec]:
        """Stored features stand in for a model, in a search by an example or by a vector."""
        return searchable_features(self._generation)

    @cached_property
    def with_yardsticks(self) -> list[str]:
        """Told from their cards, so that none is loaded."""
        folders = {
            n: self._store.model_folder(id_) for n, id_ in self._generation.manifest.models.items()
        }
        return [name for name in sorted(folders) if has_yardstick(Card.load(folders[name]))]

    def lender_of_confidence(self, names: Iterable[str]) -> str | None:
        """The store's zero-shot model speaks for one that was adapted from an encoder.

        A model that was trained from scratch may know things that no encoder has words for.
        """
        is_adapted = any(self.model(name).card.recipe == "pretrained" for name in names)
        return next(iter(self.with_yardsticks), None) if is_adapted else None

    @property
    def judge_of_copies(self) -> str | None:
        """A zero-shot model if there is one, since training draws different scenes together."""
        usual = self._generation.manifest.default_models
        return next(chain(self.with_yardsticks, usual), None) or next(iter(self.features), None)

    def ensemble(self, options: SearchOptions) -> dict[str, float]:
        """Each model's share of the score."""
        manifest = self._generation.manifest
        by_example = isinstance(options, SearchRequest) and self._may_use_features(options)
        features = list(self.features) if by_example else []
        if not (manifest.models or features):
            raise StoreError(
                f"{self._store.path} has no model to search with: make one with `shotseek train` "
                "and add it with `shotseek index --model DIR`, or add `--model zero-shot`."
            )
        if not by_example and (bare := [name for name in options.models if name in self.features]):
            raise InputError(f"Search the features {bare[0]} with --like or --vector.")
        usual = list(manifest.models) if options.preset else manifest.default_models
        weights = read_weights(options.models or usual or features, [*manifest.models, *features])
        if options.preset:
            weights = for_preset(
                options.preset, weights, lambda n: self.scorer(n).model.card.recipe
            )
        return shares(weights)

    def _may_use_features(self, request: SearchRequest) -> bool:
        """A saved concept brings its own examples."""
        if request.has_example or (self._generation.manifest.models and not request.models):
            return request.has_example
        return bool(saved_names(self._store.path).named_in(request.query))

    def banks(self, options: SearchOptions) -> list[ConceptBank]:
        return [self.model(name).bank for name in self.ensemble(options)]

    def model(self, name: str) -> Model:
        with self._loading:
            if name not in self._models:
                self._models[name] = self._load(name)
            return self._models[name]

    def _load(self, name: str) -> Model:
        if not (id_ := self._generation.manifest.models.get(name)):
            return FeaturesAsStored(self._store.path, card_of(self.features[name]), self.machine)
        self._store.check(folder := self._store.model_folder(id_))
        return load_model(folder, self.machine)

    def scorer(self, name: str) -> Scorer:
        if scorer := self._scorers.get(name):  # with no wait, while another's index is being made
            return scorer
        with self._loading:
            if name not in self._scorers:
                self._scorers[name] = Scorer(self.model(name), self._index(name))
            return self._scorers[name]

    def _index(self, name: str) -> ModelIndex:
        if id_ := self._generation.manifest.models.get(name):
            return ModelIndex(self._generation.folder / id_)
        return features_index(self._shots, self.features[name])
