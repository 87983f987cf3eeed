"""Read a source into a collection, and unite it with shots that were imported before it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from pipeline.choices import ShotMode
from pipeline.collections import v3c
from pipeline.collections.collection import Collection, SourceVideo, read_collection
from pipeline.collections.files import find_videos, video_ids
from pipeline.machine import Machine
from pipeline.progress import Progress
from pipeline.stages.catalogue import known_shots, shot_table, shots_without_video
from pipeline.stages.extract import extract_batch
from pipeline.stages.plan import plan_batches
from pipeline.store.columns import ADOPTED_KEYS, IMPORTED_SHOTS
from pipeline.store.names import Names, composed
from pipeline.store.store import Store


def survey(store: Store, source: str | None, mode: ShotMode, machine: Machine) -> Collection:
    if source is None:
        return Collection()
    digests = store.video_digests()
    try:
        collection = read_collection(Path(source), mode, digests, keep_hashes=True)
        digests.forget_unasked()
    finally:
        digests.save()
    if loose := shots_without_video(store):
        _adopt(store, collection, loose, machine)
    return collection


def mode_for_imported(source: Path, ids: Iterable[str]) -> ShotMode:
    """Imported features that go by the files' names describe whole files."""
    paths = [path for path in find_videos(source) if not v3c.root_of(path)]
    names = video_ids([path.relative_to(source) for path in paths]) if source.is_dir() else []
    stems = (path.stem for path in paths)
    named = not {*map(composed, ids)}.isdisjoint(map(composed, (*names, *stems)))
    return "whole" if named else "auto"


def find_shots(store: Store, videos: Sequence[SourceVideo], machine: Machine) -> dict[str, str]:
    """Decode the videos whose shots are unknown, running no backbone. Returns the failures."""
    known = known_shots(store, videos)
    unknown = [video for video, shots in zip(videos, known, strict=True) if shots is None]
    batches = plan_batches(store, unknown, [], on_gpu=False)
    failed: dict[str, str] = {}
    with Progress("Finding shots", sum(each.seconds for each in batches), "video-s") as progress:
        for batch in batches:
            failed |= extract_batch(store, batch, machine, progress.advance).failed
    return failed


def _adopt(
    store: Store, collection: Collection, loose: dict[str, np.uint64], machine: Machine
) -> None:
    """A video's shot takes over the key of the imported shot of its name, and so its features.

    Each key is taken once, so a file that later replaces that video is extracted afresh.
    """
    wanted = {composed(name) for id_ in loose for name in (id_, id_.rpartition("_")[0])}
    named = [v for v in collection.videos if {composed(v.id), composed(v.path.stem)} & wanted]
    find_shots(store, named, machine)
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
