"""Divide long shots where their features change, so that each can be scored by its best part.

A master shot must keep its id and its span. This needs no decoding, so it serves older stores too.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from shotseek.pipeline.common.digests import Keys, keys_of
from shotseek.pipeline.common.progress import Progress
from shotseek.pipeline.models.card import Card
from shotseek.pipeline.models.inputs import unit_rows
from shotseek.pipeline.models.sentences import BACKBONE
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.reading import ColumnReader, blocks_of
from shotseek.pipeline.store.shot_table import LONG_SECONDS, Parts, ShotTable
from shotseek.pipeline.store.store import Store

LEAST_SECONDS = 2  # of a part, so that an event of 3 s fills most of one
# A part ends once its drift (1 less the cosine to its first frame) times its seconds reaches this.
LEAST_DRIFT, MOST_DRIFT_SECONDS = 0.02, 0.4
BLOCK_ROWS = 4096


def with_parts(store: Store, table: ShotTable, cards: Iterable[Card]) -> ShotTable:
    """All models get the same parts. A shot that lacks its features gets them in a later run."""
    inputs = [column for card in cards for column in card.inputs]
    long = np.flatnonzero(table.ends - table.starts > LONG_SECONDS + 1e-3)
    if not inputs or not len(long):
        return replace(table, parts=Parts.none())
    features = min(inputs, key=lambda c: (c.name != BACKBONE, not c.recipe["sequence"], c.id))
    rule = [LEAST_SECONDS, LEAST_DRIFT, MOST_DRIFT_SECONDS]
    column = ColumnSpec("parts", "catalogue", 2, "float64", {"of": features.id, "rule": rule})
    _divide(store, table, long, store.column(features), column)
    found = store.column(column).read(table.keys[long])
    shots, (starts, ends) = np.repeat(long, found.lengths), found.values.T.copy()
    named = zip(table.keys[shots].tolist(), starts.tolist(), ends.tolist(), strict=True)
    keys = keys_of(f"part {key} {start:.9f} {end:.9f}" for key, start, end in named)
    return replace(table, parts=Parts(keys, shots.astype(np.int32), starts, ends))


def _divide(
    store: Store, table: ShotTable, long: NDArray, features: ColumnReader, column: ColumnSpec
) -> None:
    """Stores the start and end of each part as shares of its shot, and none for an even shot."""
    keys = table.keys[long]
    if not len(new := long[features.has(keys) & ~store.column(column).has(keys)]):
        return
    keys, seconds = table.keys[new], table.ends[new] - table.starts[new]
    lengths, shares = features.lengths(keys), []
    with Progress("Dividing long shots", len(new), "shots") as progress:
        for blocks, length, step in zip(
            _rows(features, keys), lengths, seconds / lengths, strict=True
        ):
            edges = [0, *_changes(blocks, length, step), length]
            shares.append(np.reshape([*pairwise(edges)] if edges[2:] else [], (-1, 2)) / length)
            progress.advance()
    with store.writing([column]) as writers:
        writers[column].add(keys, [table.ids[row] for row in new], [*map(len, shares)], shares)


def _rows(features: ColumnReader, keys: Keys) -> Iterator[Iterable[NDArray]]:
    """Each shot's, in blocks."""
    for block in blocks_of(features.lengths(keys), BLOCK_ROWS, BLOCK_ROWS):
        if block.stop - block.start == 1:
            yield features.stream(keys[block], BLOCK_ROWS)
        else:
            yield from ([rows] for rows in features.read(keys[block]))


def _changes(blocks: Iterable[NDArray], length: int, step: float) -> Iterator[int]:
    """The rows at which a new part begins. `step` is the seconds of one."""
    start, first = 0, None
    for at, row in enumerate(row for block in blocks for row in unit_rows(block)):
        first = row if first is None else first
        seconds = (at - start) * step
        if min(seconds, 2 * (length - at) * step) < LEAST_SECONDS - 0.1:
            continue
        if (drift := 1 - first @ row) >= LEAST_DRIFT and drift * seconds >= MOST_DRIFT_SECONDS:
            yield at
            start, first = at, row
