"""Read a source into a collection, and unite it with shots that were imported before it."""

from collections.abc import Iterable, Sequence

import numpy as np

from shotseek.pipeline.common.choices import ShotMode
from shotseek.pipeline.common.digests import DigestCache
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.common.paths import composed
from shotseek.pipeline.common.progress import Progress
from shotseek.pipeline.indexing.stages.catalogue import known_shots, shot_table
from shotseek.pipeline.indexing.stages.extract import extract_batch
from shotseek.pipeline.indexing.stages.plan import plan_batches
from shotseek.pipeline.sources import v3c
from shotseek.pipeline.sources.collection import Collection, SourceVideo, name_files, recall_hashes
from shotseek.pipeline.sources.files import Listing, video_ids
from shotseek.pipeline.store.columns import ADOPTED_KEYS, IMPORTED_SHOTS
from shotseek.pipeline.store.generation import undamaged_generation
from shotseek.pipeline.store.names import Names
from shotseek.pipeline.store.origin import prefix_of
from shotseek.pipeline.store.store import Store


def survey(
    store: Store, listing: Listing | None, mode: ShotMode, digests: DigestCache
) -> Collection:
    """Reads no video: those that are new or changed are left `unhashed`."""
    if listing is None:
        return Collection()
    generation = undamaged_generation(store)
    published: dict[str, str] = {}
    if generation:
        before, prefixes = generation.manifest.origin.sources, {s.prefix for s in listing.sources}
        paths = ((video.path, video.id) for video in generation.videos if video.path)
        published = {path: id_ for path, id_ in paths if prefix_of(path, before) in prefixes}
    collection = name_files(listing, published)
    for old, new in listing.moved:
        digests.move(old.root, new.root)
    recall_hashes(collection, mode, digests)
    return collection


def mode_for_imported(listing: Listing, ids: Iterable[str]) -> ShotMode:
    """Imported features that go by the files' names describe whole files."""
    paths = [path for path in listing.paths if not v3c.root_of(path)]
    names = video_ids([listing.relative(path) for path in paths])
    stems = (path.stem for path in paths)
    named = not {*map(composed, ids)}.isdisjoint(map(composed, (*names, *stems)))
    return "whole" if named else "auto"


def _find_shots(store: Store, videos: Sequence[SourceVideo], machine: Machine) -> None:
    """Decode the videos whose shots are unknown, running no backbone."""
    known = known_shots(store, videos)
    unknown = [video for video, shots in zip(videos, known, strict=True) if shots is None]
    batches = plan_batches(store, unknown, [], on_gpu=False)
    with Progress("Finding shots", sum(each.seconds for each in batches), "video-s") as progress:
        for batch in batches:
            extract_batch(store, batch, machine, progress.advance)


def adopt_imported(
    store: Store, collection: Collection, loose: dict[str, np.uint64], machine: Machine
) -> None:
    """A video's shot takes over the key of the imported shot of its name, and so its features.

    Each key is taken once, so a file that later replaces that video is extracted afresh.
    """
    wanted = {composed(name) for id_ in loose for name in (id_, id_.rpartition("_")[0])}
    named = [v for v in collection.videos if {composed(v.id), composed(v.path.stem)} & wanted]
    _find_shots(store, named, machine)
    table = shot_table(store, collection, with_imported=False)
    names = Names(table)
    taken_over = np.isin(table.keys, store.column(IMPORTED_SHOTS).entries()[0])
    adopted: dict[np.uint64, str] = {}
    for id_ in loose:
        if (row := names.shot(id_)) is not None and not taken_over[row]:
            adopted.setdefault(table.keys[row], id_)
    ids = list(adopted.values())
    with store.writing([ADOPTED_KEYS]) as writers:
        new_keys = np.array([loose[id_] for id_ in ids], np.uint64)[:, None]
        writers[ADOPTED_KEYS].add(np.array([*adopted], np.uint64), ids, [1] * len(ids), [new_keys])
