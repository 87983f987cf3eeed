"""The last step of a search: take a page of the ranking, and say why each hit is on it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from shotseek.pipeline.common.results import Hit, Match, Part, Results
from shotseek.pipeline.search.accounting import ignored_words, shots_by_video
from shotseek.pipeline.search.model_query import unknown_words
from shotseek.pipeline.search.parts import best_index_rows, part_at
from shotseek.pipeline.search.ranking import Ranked
from shotseek.pipeline.search.request import SearchRequest
from shotseek.pipeline.search.rerank import Ranking
from shotseek.pipeline.search.retrieve import Retrieved, Scored
from shotseek.pipeline.search.shot_lookup import ShotLookup
from shotseek.pipeline.search.words import matches_of
from shotseek.pipeline.store.shot_table import LONG_SECONDS


def page(
    ranking: Ranking, retrieved: Retrieved, shots: ShotLookup, request: SearchRequest
) -> Results:
    found = rows_of_page(ranking.best, request.offset, request.k)
    hits = _hits(found, retrieved.first, shots)
    if ranking.followers and retrieved.later:
        later = _hits(ranking.followers.best(found[0]), retrieved.later, shots)
        hits = [replace(hit, then=follower) for hit, follower in zip(hits, later, strict=True)]
    uses, unknown = [each.use() for each in retrieved.by_model], unknown_words(retrieved.by_model)
    in_all = shots_by_video(found[0], ranking, retrieved, shots.table) if request.per_video else {}
    return Results(
        request.query,
        shots.generation.number,
        uses,
        hits,
        unknown,
        retrieved.rewritten,
        ignored_words=ignored_words(retrieved),
        shots_by_video=in_all,
    )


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
    rows = best_index_rows(scored.by_row, table, shot_rows) if scored.by_row else shot_rows
    concepts = [each for query in scored.by_model for each in query.explain(rows)]
    hits = []
    for rank, (shot, row) in enumerate(zip(shot_rows.tolist(), rows.tolist(), strict=True)):
        explained = tuple(each[rank] for each in concepts)
        hit = shots.hit(shot, float(scores[rank]), explained, part_at(table, row))
        hits.append(_with_matches(hit, matches_of(shot, scored.words)) if scored.words else hit)
    return hits


def _with_matches(hit: Hit, matches: tuple[Match, ...]) -> Hit:
    """In a long shot, the best words say where to look."""
    part, best = hit.part, next(iter(matches), None)
    if best and best.start is not None and best.end and hit.start is not None and hit.end:
        start, end = max(best.start, hit.start), min(best.end, hit.end)
        if hit.end - hit.start > LONG_SECONDS and start < end:
            part = Part(start, end)
    return replace(hit, matches=matches, part=part)
