"""What a store's latest generation holds."""

from collections.abc import Mapping
from dataclasses import replace

from shotseek.pipeline.common.reports import Status
from shotseek.pipeline.indexing.settings import Settings
from shotseek.pipeline.sources.drives import look_at, status_of
from shotseek.pipeline.store.activity import read_activity
from shotseek.pipeline.store.generation import latest_generation
from shotseek.pipeline.store.store import Store


def store_status(store: Store, offline: Mapping[str, str] | None = None) -> Status:
    """A run knows which sources are `offline`, by their prefixes. Anyone else has to look."""
    indexing, settings = read_activity(store.path), Settings.of(store)
    generation = latest_generation(store)
    records = generation.manifest.origin.sources if generation else settings.records
    if offline is None:
        sources = look_at(records)
    else:
        sources = [status_of(each, offline.get(each.prefix)) for each in records]
    if not generation:
        empty = Status(0, settings.source, 0, 0, {}, {}, [], [], [], indexing=indexing)
        return replace(empty, sources=sources, exclude=settings.exclude)
    manifest = generation.manifest
    return Status(
        generation=generation.number,
        source=manifest.origin.source,
        videos=manifest.videos,
        shots=manifest.shots,
        features=manifest.features,
        models=manifest.embedded,
        default_models=manifest.default_models,
        failed=manifest.origin.failed,
        damaged=manifest.origin.damaged,
        indexing=indexing,
        text=manifest.text,
        sources=sources,
        exclude=settings.exclude,
    )
