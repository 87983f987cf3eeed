"""From scores for the rows of an index to those of shots: a long one counts by its best part."""

import numpy as np
from numpy.typing import NDArray

from shotseek.pipeline.common.results import Part
from shotseek.pipeline.search.ranking import Ranked, Scores, maxima
from shotseek.pipeline.store.reading import offsets_of, runs
from shotseek.pipeline.store.shot_table import ShotTable


def _part_rows(table: ShotTable, shots: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Which of the shots have parts, how many each, and all their rows in an index."""
    shots = shots.astype(table.parts.shot_of.dtype)  # or the searched array would be converted
    first, stop = (np.searchsorted(table.parts.shot_of, shots, side) for side in ("left", "right"))
    long = np.flatnonzero(stop > first)
    counts = (stop - first)[long]
    return long, counts, len(table) + runs(first[long], counts)


def by_best_part(by_row: Scores, table: ShotTable) -> Scores:
    """The whole shot counts as one of its parts."""
    if not len(table.parts):
        return by_row

    def at(shots: NDArray | None) -> NDArray:
        if shots is None:
            scores = by_row.all[: len(table)].copy()
            np.maximum.at(scores, table.parts.shot_of, by_row.all[len(table) :])
            return scores
        scores, (long, counts, rows) = by_row.true(shots), _part_rows(table, shots)
        if len(long):
            scores[long] = np.maximum(scores[long], maxima(by_row.true(rows), counts))
        return scores

    return Scores(at, by_row.estimated)


def best_index_rows(by_row: Scores, table: ShotTable, shots: NDArray) -> NDArray:
    """Each shot's best part, or its own row if it has none."""
    best, (long, counts, rows) = shots.copy(), _part_rows(table, shots)
    if len(long):
        by_score = np.lexsort((-by_row.true(rows), np.repeat(long, counts)))
        best[long] = rows[by_score[offsets_of(counts)[:-1]]]
    return best


def best_of_each_shot(table: ShotTable, rows: NDArray, scores: NDArray) -> Ranked:
    """Of some rows of an index and their scores, those that are their shots' best."""
    if not len(table.parts):
        return rows, scores
    by_score = np.argsort(-scores, kind="stable")
    best = by_score[np.unique(table.index_shots[rows[by_score]], return_index=True)[1]]
    return rows[best], scores[best]


def part_at(table: ShotTable, row: int) -> Part | None:
    if row < len(table):
        return None
    parts, at = table.parts, row - len(table)
    start, end = table.starts[parts.shot_of[at]], table.ends[parts.shot_of[at]]
    shares = parts.starts[at], parts.ends[at]
    return Part(*(round(float(start + share * (end - start)), 3) for share in shares))
