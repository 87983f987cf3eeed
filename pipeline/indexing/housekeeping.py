"""Keep a store small: a little after each run, and all the way on request."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from shotseek.pipeline.common.errors import StoreBusy
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.common.reports import Cleanup
from shotseek.pipeline.models.card import Card
from shotseek.pipeline.store.columns import THUMBNAILS
from shotseek.pipeline.store.compaction import Needed, due_merges, merge
from shotseek.pipeline.store.features import is_extractable
from shotseek.pipeline.store.generation import latest_generation
from shotseek.pipeline.store.reading import find_keys
from shotseek.pipeline.store.segments import Segment
from shotseek.pipeline.store.store import Store
from shotseek.pipeline.store.sweeping import Sweeper
from shotseek.pipeline.store.texts import text_keys

KEPT_GENERATIONS = 2  # after a run
MOST_SMALL_SEGMENTS = 8  # in a column, after a run


@contextmanager
def exclusive_run(store: Store, wait: bool = True) -> Iterator[None]:
    """Take the store's turn, and clear away what killed runs left."""
    try:
        turn = store.lock_for_writing()
    except StoreBusy:
        if not wait:
            raise
        log.info("Waiting for another run to finish with %s.", store.path)
        turn = store.lock_for_writing(wait=True)
    with turn:
        _keep_recovery(store)
        Sweeper(store).leftovers()
        yield


def tidy(store: Store) -> None:
    """After publishing. Every row stays, so a video that comes back is not extracted again."""
    try:
        # Even beside a reader, or a store that is always served would never be merged.
        _clean(store, KEPT_GENERATIONS, MOST_SMALL_SEGMENTS, needed=None, beside_readers=True)
    except OSError as error:  # the run's result stands, and the next one tries again
        log.warning("The store could not be compacted: %s.", error.strerror)
    store.checkpoint()


def collect_garbage(store: Store) -> Cleanup:
    try:
        turn = store.lock_for_writing()
    except StoreBusy:
        return Cleanup(busy=True)
    with turn:
        before = store.size()
        _keep_recovery(store)
        rewritten, in_use = _clean(store, 1, 1, _needed(store), beside_readers=False)
        if rewritten:
            store.checkpoint()
        return Cleanup(before - store.size(), rewritten, in_use)


def _keep_recovery(store: Store) -> None:
    """Before anything changes the folders that stood in for a damaged log."""
    if store.history.is_recovered:
        store.checkpoint()


def _clean(
    store: Store, generations: int, most_small: int, needed: Needed | None, beside_readers: bool
) -> tuple[int, bool]:
    """Returns how many segments were rewritten, and whether readers kept anything in place."""
    sweeper, rewritten = Sweeper(store), 0
    sweeper.superseded(generations)  # first, since the disk may be full
    sweeper.leftovers()
    for segments in due_merges(store, most_small, needed):
        if sweeper.met_reader and not beside_readers:
            return rewritten, True  # the old segments would have to stay beside the merged one
        merge(store, segments)
        rewritten += len(segments)
        sweeper.superseded(generations)
    sweeper.leftovers()
    return rewritten, sweeper.held_back


def _needed(store: Store) -> Needed | None:
    """The published shots' rows, and those that no run could make again or has yet published."""
    if not (generation := latest_generation(store)):
        return None
    keys, surveyed = np.unique(generation.shots.index_keys), store.history.surveyed
    texts = np.unique(text_keys(generation.videos))
    models = {*generation.manifest.models.values(), *store.named_models()}
    in_use = {column for id_ in models for column in Card.stored(store, id_).columns}

    def needed(segment: Segment) -> NDArray[np.bool_]:
        column, held = segment.column, store.segment(segment).keys
        remakeable = column == THUMBNAILS or (column.kind != "catalogue" and is_extractable(column))
        if not remakeable or store.history.written[segment] > surveyed:
            return np.ones(len(held), bool)
        if column.kind == "text":
            return find_keys(texts, held) >= 0
        return (find_keys(keys, held) >= 0) & (column.kind != "model" or column in in_use)

    return needed
