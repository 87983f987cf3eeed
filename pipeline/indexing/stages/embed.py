"""Run a model over the shots, and the parts of long ones, that it has not yet seen."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from shotseek.extractors.halving import Halving
from shotseek.pipeline.common.digests import Keys
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.common.progress import Progress
from shotseek.pipeline.models.card import Card
from shotseek.pipeline.models.inputs import LongShot
from shotseek.pipeline.models.loading import load_model
from shotseek.pipeline.models.model import CONCEPT_THRESHOLD
from shotseek.pipeline.store.reading import ColumnReader, Ragged, blocks_of
from shotseek.pipeline.store.shot_table import ShotTable
from shotseek.pipeline.store.store import Store

SEGMENT_SHOTS = 4096  # what a kill costs
BLOCK_SHOTS = 512
BLOCK_FRAMES = 4096


def _read(reader: ColumnReader, keys: Keys) -> Ragged:
    """A shot longer than a block has a block to itself."""
    if (length := int(reader.lengths(keys).max())) > BLOCK_FRAMES:
        return LongShot.of(reader.stream(keys, BLOCK_FRAMES), length)
    return reader.read(keys)


def embed_shots(store: Store, table: ShotTable, name: str, card: Card, machine: Machine) -> None:
    """A shot that lacks an input is left for a later run."""
    embeddings, concepts = card.columns
    all_keys, parts = table.index_keys, table.parts
    wholes, shares = table.keys[parts.shot_of], np.stack([parts.starts, parts.ends])
    inputs = [store.column(each).with_parts(parts.keys, wholes, shares) for each in card.inputs]
    wanted = np.all([each.has(all_keys) for each in inputs], axis=0)
    wanted &= ~np.all([store.column(column).has(all_keys) for column in card.columns], axis=0)
    first_with_key = np.sort(np.unique(all_keys, return_index=True)[1])
    rows = first_with_key[wanted[first_with_key]]
    if not len(rows):
        return
    model = load_model(store.model_folder(card.id), machine)
    halving = Halving(name, "shot")

    def embed(keys: Keys) -> Iterator[NDArray]:
        def compute(part: slice) -> tuple[NDArray, NDArray]:
            return model.embed_shots([_read(each, keys[part]) for each in inputs])

        results = [result for _, result in halving.parts(len(keys), compute)]
        return map(np.concatenate, zip(*results, strict=True))

    with Progress(f"Embedding with {name}", len(rows), "shots") as progress:
        for batch in np.split(rows, range(SEGMENT_SHOTS, len(rows), SEGMENT_SHOTS)):
            frames = np.max([each.lengths(all_keys[batch]) for each in inputs], axis=0)
            with store.writing(card.columns) as writers:
                for block in blocks_of(frames, BLOCK_FRAMES, BLOCK_SHOTS):
                    keys = all_keys[batch[block]]
                    ids = [table.ids[shot] for shot in table.index_shots[batch[block]]]
                    vectors, scores = embed(keys)
                    model.check_finite(vectors, scores)
                    found = scores > CONCEPT_THRESHOLD
                    cells = np.stack([np.nonzero(found)[1], scores[found]], axis=1)
                    writers[embeddings].add(keys, ids, np.ones(len(keys)), [vectors])
                    writers[concepts].add(keys, ids, found.sum(axis=1), [cells])
                    progress.advance(len(keys))
