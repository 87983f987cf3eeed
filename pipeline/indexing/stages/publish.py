"""Build a generation aside, check it, and publish it with one commit."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from shotseek.indexes.building import Source, build_model_index
from shotseek.indexes.concepts import Cells
from shotseek.indexes.model_index import ModelIndex
from shotseek.pipeline.common.digests import Keys
from shotseek.pipeline.common.errors import StoreError
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.common.progress import Progress
from shotseek.pipeline.indexing.stages.removals import PROVISIONAL, is_interim, provisional_videos
from shotseek.pipeline.indexing.stages.text_index import build_text, reuse_text, text_digest
from shotseek.pipeline.models.card import Card
from shotseek.pipeline.models.yardstick import Yardstick
from shotseek.pipeline.store.generation import (
    Manifest,
    Origin,
    undamaged_generation,
)
from shotseek.pipeline.store.reading import ColumnReader
from shotseek.pipeline.store.seals import seal_and_move
from shotseek.pipeline.store.shot_table import ShotTable
from shotseek.pipeline.store.store import Store

if TYPE_CHECKING:
    import torch

CHECKED_SHOTS = 256


def describe(
    store: Store,
    table: ShotTable,
    origin: Origin,
    cards: Mapping[str, Card],
    default_models: Sequence[str],
) -> Manifest:
    """The manifest that publishing would write."""

    def held(reader: ColumnReader) -> int:
        return int(reader.has(table.keys).sum())

    return Manifest(
        origin=origin,
        videos=len(table.videos),
        shots=len(table),
        shots_digest=table.digest(),
        features={c.id: n for c in store.feature_columns() if (n := held(store.column(c)))},
        models={name: card.id for name, card in cards.items()},
        embedded={name: held(store.column(card.columns[0])) for name, card in cards.items()},
        default_models=list(default_models),
        text_digest=text_digest(store, table),
    )


def publish(
    store: Store,
    table: ShotTable,
    origin: Origin,
    cards: Mapping[str, Card],
    default_models: Sequence[str],
    surveyed: bool,
    machine: Machine,
    interim: bool = False,
) -> bool:
    """False if the latest generation already holds just this.

    `surveyed` says that `table` has all of the source, so `gc` may drop other shots' earlier rows.
    `interim` says that the run goes on.
    """
    manifest = describe(store, table, origin, cards, default_models)
    previous = undamaged_generation(store)
    if previous and previous.manifest == manifest and (interim or not is_interim(previous)):
        return False
    files = {video.id for video in table.videos if video.path is not None}
    provisional = provisional_videos(previous, files) if interim else set()

    number = (store.latest("generation") or {"number": 0})["number"] + 1
    earlier = previous.folder if previous else None
    with store.draft() as draft:
        before = previous and (previous.manifest.shots_digest, previous.manifest.text_digest)
        if previous and before == (manifest.shots_digest, manifest.text_digest):
            text = reuse_text(draft, previous)
        else:
            text = build_text(store, table, draft)
        replace(manifest, text=text).save(draft)
        table.save(draft)
        if interim:
            (draft / PROVISIONAL).write_text(json.dumps(sorted(provisional)))
        for card in {card.id: card for card in cards.values()}.values():
            _build_index(store, table.index_keys, card, draft, earlier, machine)
        seal_and_move(draft, store.path / "generations" / draft.name, earlier)
        generation = {"id": draft.name, "number": number, "files": len(files - provisional)}
        store.commit({"generation": generation, "surveyed": surveyed})
    return True


def _embeddings(reader: ColumnReader, keys: Keys) -> NDArray:
    """Zeros stand in for a shot that lacks one of the model's inputs."""
    stored = reader.read(keys)
    block = np.zeros((len(keys), reader.column.width), stored.values.dtype)
    block[stored.lengths > 0] = stored.values
    return block


def _cells(reader: ColumnReader, keys: Keys) -> Cells:
    stored = reader.read(keys)
    rows = np.repeat(np.arange(len(keys), dtype=np.uint32), stored.lengths)
    return Cells(rows, stored.values[:, 0].astype(np.intp), stored.values[:, 1])


def _device(machine: Machine) -> "torch.device":
    from shotseek.extractors.runtime import choose_general_device

    return choose_general_device(machine.device)


def _build_index(
    store: Store, keys: Keys, card: Card, draft: Path, earlier: Path | None, machine: Machine
) -> None:
    """`draft` and `earlier` are the folders of generations."""
    folder, device = draft / card.id, partial(_device, machine)
    embeddings, concepts = map(store.column, card.columns)
    yardstick = Yardstick.of(store.model_folder(card.id), card)
    with Progress("Building indexes", len(keys), "shots") as progress:
        source = Source(
            card.dim,
            len(card.concepts),
            embeddings.has,
            partial(_embeddings, embeddings),
            partial(_cells, concepts),
            lambda share: progress.advance(share * len(keys)),
            yardstick.usual if yardstick else None,
        )
        build_model_index(folder, keys, source, earlier and earlier / card.id, device)
    if not _agrees(ModelIndex(folder), source, keys):
        raise StoreError(
            "The new indexes disagree with exact search, so nothing was published: "
            "run `shotseek verify`, then try again."
        )


def _agrees(index: ModelIndex, source: Source, keys: Keys) -> bool:
    """Score a spread of rows straight from their segments, and see what the index makes of them."""
    rows = np.unique(np.linspace(0, len(keys) - 1, CHECKED_SHOTS).astype(int))
    if not len(rows := rows[source.has(keys[rows])]):
        return True
    vectors, cells = source.embeddings(keys[rows]).astype(np.float32), source.cells(keys[rows])
    query = vectors[0] - vectors[-1] / 2
    named = np.unique(cells.concepts)[:8]
    by_concept = np.bincount(cells.rows, cells.scores * np.isin(cells.concepts, named), len(rows))
    found = [index.cosines_at(query, rows), index.concept_scores(dict.fromkeys(named, 1.0))[rows]]
    # Estimates that belonged to other rows would be further off than a constant is.
    errors = index.cosines(query).values[rows] - (cosines := vectors @ query)
    return (
        np.allclose(found, [cosines, by_concept], atol=0.01) and errors.std() < cosines.std() + 0.01
    )
