"""Answers that every visit asks for, and that take long to make in a large store.

An open store sees one generation, so they hold for as long as it is served.
"""

from functools import lru_cache

from shotseek.api.opened import OpenStore
from shotseek.pipeline.common.reports import Status
from shotseek.web.answers import as_json

GENERATIONS = 2  # the one in service, and the one being taken up
LISTINGS = 4  # each may be megabytes


@lru_cache(GENERATIONS)
def status(store: OpenStore) -> Status:
    return store.status()


@lru_cache(GENERATIONS)
def folders(store: OpenStore) -> list[str]:
    return store.folders()


@lru_cache(LISTINGS)
def all_concepts(store: OpenStore, k: int, models: tuple[str, ...], phrases: bool) -> str:
    return as_json(store.concepts((), k, models=models, phrases=phrases))
