"""The last step of a search: take a page of the ranking, and say why each hit is on it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from shotseek.pipeline.common.results import Hit, Results
from shotseek.pipeline.search.parts import best_index_rows, part_at
from shotseek.pipeline.search.ranking import Ranked
from shotseek.pipeline.search.request import SearchRequest
from shotseek.pipeline.search.rerank import Ranking
from shotseek.pipeline.search.retrieve import Retrieved, Scored
from shotseek.pipeline.search.shot_lookup import ShotLookup


def page(
    ranking: Ranking, retrieved: Retrieved, shots: ShotLookup, request: SearchRequest
) -> Results:
    found = rows_of_page(ranking.best, request.offset, request.k)
    hits = _hits(found, retrieved.first, shots)
    if ranking.followers and retrieved.later:
        later = _hits(ranking.followers.best(found[0]), retrieved.later, shots)
        hits = [replace(hit, then=follower) for hit, follower in zip(hits, later, strict=True)]
    uses = [query.use() for query in retrieved.by_model]
    lacking = [
        use.unknown_words
        for use, query in zip(uses, retrieved.by_model, strict=True)
        if query.has_concepts
    ]
    unknown = [word for word in next(iter(lacking), []) if all(word in each for each in lacking)]
    return Results(request.query, shots.generation.number, uses, hits, unknown, retrieved.rewritten)


def rows_of_page(best: Callable[[int], Ranked], offset: int, k: int) -> Ranked:
    """Pages of one size must share no shot, though a long list may hold one that a short missed.

    So the list grows from the first page by doubling, and each step only appends to it.
    """
    rows, scores = best(size := k)
    while len(rows) == size < offset + k:
        more_rows, more_scores = best(size := 2 * size)
        new = np.flatnonzero(~np.isin(more_rows, rows))[: size - len(rows)]
        rows, scores = np.append(rows, more_rows[new]), np.append(scores, more_scores[new])
    return rows[offset : offset + k], scores[offset : offset + k]


def _hits(found: Ranked, scored: Scored, shots: ShotLookup) -> list[Hit]:
    """A long shot is explained by its best part."""
    (shot_rows, scores), table = found, shots.table
    rows = best_index_rows(scored.by_row, table, shot_rows)
    concepts = [each for query in scored.by_model for each in query.explain(rows)]
    return [
        shots.hit(
            shot, float(scores[rank]), tuple(each[rank] for each in concepts), part_at(table, row)
        )
        for rank, (shot, row) in enumerate(zip(shot_rows.tolist(), rows.tolist(), strict=True))
    ]
