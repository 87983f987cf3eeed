"""Search a generation: retrieve, re-rank, page."""

from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.common.results import Results
from shotseek.pipeline.search.loaded_models import LoadedModels
from shotseek.pipeline.search.page import page
from shotseek.pipeline.search.request import SearchRequest
from shotseek.pipeline.search.rerank import rerank
from shotseek.pipeline.search.retrieve import retrieve
from shotseek.pipeline.search.shot_lookup import ShotLookup
from shotseek.pipeline.store.generation import Generation


class Searcher:
    def __init__(
        self, generation: Generation, machine: Machine, shots: ShotLookup | None = None
    ) -> None:
        self.shots = shots or ShotLookup(generation)
        self.models = LoadedModels(generation, machine)

    def search(self, request: SearchRequest) -> Results:
        retrieved = retrieve(self.models, self.shots, request)
        ranking = rerank(retrieved, self.shots, request)
        return page(ranking, retrieved, self.shots, request)
