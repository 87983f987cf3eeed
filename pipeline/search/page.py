"""The last step of a search: take a page of the ranking, and say why each hit is on it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from shotseek.pipeline.common.results import WEAK_BELOW, Hit, Match, Part, Results
from shotseek.pipeline.search import confidence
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

BEST_CHECKED = 100  # if none of so many of the best shots is sure, nothing matches


def page(
    ranking: Ranking, retrieved: Retrieved, shots: ShotLookup, request: SearchRequest
) -> Results:
    found = rows_of_page(ranking.best, request.offset, request.k)
    hits = _hits(found, retrieved.first, shots)
    if ranking.copies:
        ids, copies = shots.table.ids, (ranking.copies.get(row, ()) for row in found[0].tolist())
        hits = [
            replace(h, copies=tuple(ids[n] for n in c)) for h, c in zip(hits, copies, strict=True)
        ]
    if ranking.followers and retrieved.later:
        later = _hits(ranking.followers.best(found[0]), retrieved.later, shots)
        hits = [replace(hit, then=follower) for hit, follower in zip(hits, later, strict=True)]
    uses, unknown = [each.use() for each in retrieved.by_model], unknown_words(retrieved.by_model)
    in_all = shots_by_video(found[0], ranking, shots.table) if request.per_video else {}
    return Results(
        request.query,
        shots.generation.number,
        uses,
        hits,
        unknown,
        retrieved.rewritten,
        ignored_words=ignored_words(retrieved),
        shots_by_video=in_all,
        nothing_matches=_nothing_matches(found[0], ranking, retrieved),
        saved_concepts=retrieved.saved_concepts,
    )


def _nothing_matches(shown: NDArray, ranking: Ranking, retrieved: Retrieved) -> bool:
    """The page's own rows nearly always tell, so the best shots are seldom found again."""
    first, later = retrieved.first.confidence, retrieved.later and retrieved.later.confidence

    def any_is_sure(rows: NDArray) -> bool:
        if not (first and len(rows)):
            return len(rows) > 0
        sure = first.true(rows)
        if later and ranking.followers:
            sure = np.minimum(sure, later.true(ranking.followers.best(rows)[0]))
        return bool(confidence.reach(WEAK_BELOW, sure).any())

    return not (any_is_sure(shown) or any_is_sure(ranking.best(BEST_CHECKED)[0]))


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
    none = [None] * len(rows)
    sure = scored.confidence
    confidences = _rounded(sure.true(shot_rows), confidence.DIGITS) if sure else none
    cosines = _rounded(scored.cosines(rows), 4) if scored.cosines else none
    hits = []
    for rank, (shot, row) in enumerate(zip(shot_rows.tolist(), rows.tolist(), strict=True)):
        explained = tuple(each[rank] for each in concepts)
        score, part = float(scores[rank]), part_at(table, row)
        hit = shots.hit(shot, score, explained, part, confidences[rank], cosines[rank])
        hits.append(_with_matches(hit, matches_of(shot, scored.words)) if scored.words else hit)
    return hits


def _rounded(values: NDArray, digits: int) -> list:
    return values.astype(float).round(digits).tolist()


def _with_matches(hit: Hit, matches: tuple[Match, ...]) -> Hit:
    """In a long shot, the best words say where to look."""
    part, best = hit.part, next(iter(matches), None)
    if best and best.start is not None and best.end and hit.start is not None and hit.end:
        start, end = max(best.start, hit.start), min(best.end, hit.end)
        if hit.end - hit.start > LONG_SECONDS and start < end:
            part = Part(start, end)
    return replace(hit, matches=matches, part=part)
