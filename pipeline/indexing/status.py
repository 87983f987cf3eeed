"""What a store's latest generation holds."""

from shotseek.pipeline.common.reports import Status
from shotseek.pipeline.indexing.settings import Settings
from shotseek.pipeline.store.activity import read_activity
from shotseek.pipeline.store.generation import latest_generation
from shotseek.pipeline.store.store import Store


def store_status(store: Store) -> Status:
    indexing = read_activity(store.path)
    if not (generation := latest_generation(store)):
        return Status(0, Settings.of(store).source, 0, 0, {}, {}, [], [], [], indexing=indexing)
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
    )
