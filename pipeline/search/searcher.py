"""Search a generation: retrieve, re-rank, page."""

from threading import Event
from typing import TYPE_CHECKING

from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.common.results import Results
from shotseek.pipeline.search.loaded_models import LoadedModels
from shotseek.pipeline.search.outside import retrieve_and_fuse
from shotseek.pipeline.search.page import page
from shotseek.pipeline.search.request import SearchRequest
from shotseek.pipeline.search.rerank import rerank
from shotseek.pipeline.search.retrieve import Retrieved
from shotseek.pipeline.search.shot_lookup import ShotLookup
from shotseek.pipeline.store.generation import Generation

if TYPE_CHECKING:
    from shotseek.pipeline.search.asking import PictureAt


class Searcher:
    def __init__(
        self,
        generation: Generation,
        machine: Machine,
        shots: ShotLookup | None = None,
        picture_at: "PictureAt | None" = None,
    ) -> None:
        self.shots = shots or ShotLookup(generation)
        self.models = LoadedModels(self.shots, machine)
        self._picture_at = picture_at or (lambda hit, at: self.shots.thumbnail(hit.shot))

    def retrieve(self, request: SearchRequest) -> Retrieved:
        return retrieve_and_fuse(self.models, self.shots, request)

    def search(self, request: SearchRequest, stop: Event | None = None) -> Results:
        retrieved = self.retrieve(request)
        judge = self.models.judge_of_copies if request.distinct else None
        copies_by = self.models.scorer(judge).index if judge else None
        ranking = rerank(retrieved, self.shots, request, copies_by)
        if request.rerank:
            from shotseek.pipeline.search.second_look import SecondLooking

            looking = SecondLooking(self.models, self.shots, retrieved, ranking, request)
            return looking.page(self._picture_at, stop)
        return page(ranking, retrieved, self.shots, request)
