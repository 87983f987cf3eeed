"""Search features with no model. Their index is made on demand, in the cache folder."""

import shutil
from contextlib import nullcontext
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from shotseek.indexes.building import Source, build_model_index
from shotseek.indexes.concepts import Cells
from shotseek.indexes.model_index import ModelIndex
from shotseek.pipeline.common.digests import Keys, cache_folder, fingerprint
from shotseek.pipeline.common.progress import Progress
from shotseek.pipeline.models.inputs import LongShot, shot_means, unit_rows
from shotseek.pipeline.search.shot_lookup import ShotLookup
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.generation import Generation
from shotseek.pipeline.store.locks import take
from shotseek.pipeline.store.reading import ColumnReader, blocks_of

BLOCK_ROWS = 4096
NO_CELLS = Cells(np.empty(0, np.uint32), np.empty(0, np.intp), np.empty(0, np.float32))


def searchable_features(generation: Generation) -> dict[str, ColumnSpec]:
    """By name. Of several with one name the fullest counts, and a model's name is its own."""
    manifest = generation.manifest
    held = [each for each in generation.store.feature_columns() if each.id in manifest.features]
    held.sort(key=lambda column: manifest.features[column.id])
    return {column.name: column for column in held if column.name not in manifest.models}


def reader_with_parts(shots: ShotLookup, column: ColumnSpec) -> ColumnReader:
    table, parts = shots.table, shots.table.parts
    shares = np.stack([parts.starts, parts.ends])
    return shots.column(column).with_parts(parts.keys, table.keys[parts.shot_of], shares)


def mean_features(reader: ColumnReader, keys: Keys) -> NDArray[np.float16]:
    """A unit vector for each key, or zeros if it has no features."""
    means = np.zeros((len(keys), reader.column.width), np.float16)
    lengths = reader.lengths(keys)
    having = np.flatnonzero(lengths)
    for block in blocks_of(lengths[having], BLOCK_ROWS, BLOCK_ROWS):
        rows = having[block]
        if (length := int(lengths[rows[0]])) > BLOCK_ROWS:  # it has the block to itself
            long = LongShot.of(reader.stream(keys[rows], BLOCK_ROWS), length)
            means[rows] = unit_rows(long.mean)
        else:
            means[rows] = unit_rows(shot_means([reader.read(keys[rows])]))
    return means


def features_index(shots: ShotLookup, column: ColumnSpec) -> ModelIndex:
    """Only that of the generation that was last searched is kept."""
    generation = shots.generation
    home = cache_folder() / "features" / fingerprint([str(generation.store.path), column.id])
    home.mkdir(parents=True, exist_ok=True)
    with take(home / "lock", wait=True) or nullcontext():
        if not (folder := home / generation.folder.name).exists():
            for older in filter(Path.is_dir, home.iterdir()):
                shutil.rmtree(older)
            _build(draft := home / "draft", shots, column)
            draft.rename(folder)
        index = ModelIndex(folder)
        # These open its files, which then outlive their folder.
        index.cosines(query := np.ones(column.width, np.float32))
        index.cosines_at(query, np.zeros(1, np.intp))
    return index


def _build(folder: Path, shots: ShotLookup, column: ColumnSpec) -> None:
    reader, keys = reader_with_parts(shots, column), shots.table.index_keys
    with Progress(f"Indexing the features {column.name}", len(keys), "shots") as progress:
        source = Source(
            column.width,
            0,
            reader.has,
            lambda block: mean_features(reader, block),
            lambda block: NO_CELLS,
            lambda share: progress.advance(share * len(keys)),
        )
        build_model_index(folder, keys, source)
