"""An optional step between `rerank` and `page`: another model judges the best shots."""

from collections.abc import Callable
from dataclasses import replace
from threading import Event

import numpy as np
from numpy.typing import NDArray

from shotseek.indexes.fusion import normalise
from shotseek.pipeline.common.digests import fingerprint
from shotseek.pipeline.common.results import Hit, Results, SecondLook
from shotseek.pipeline.judges.cache import ANSWERS
from shotseek.pipeline.judges.choosing import judge_named, stored_model
from shotseek.pipeline.judges.judge import JudgeFailed
from shotseek.pipeline.judges.names import shown_name
from shotseek.pipeline.search.asking import Asking, PictureAt
from shotseek.pipeline.search.loaded_models import LoadedModels
from shotseek.pipeline.search.page import page
from shotseek.pipeline.search.ranking import Ranked
from shotseek.pipeline.search.request import SearchRequest
from shotseek.pipeline.search.rerank import Ranking
from shotseek.pipeline.search.retrieve import Retrieved, retrieve
from shotseek.pipeline.search.shot_lookup import ShotLookup
from shotseek.pipeline.search.words import split_quotes

# So a plain yes always beats a plain no, and the first scores order the shots of either kind.
VERDICT_SHARE = 0.7
LEAST_SPREAD = 0.001  # or shots that tied at first would tie again


class SecondLooks:
    def __init__(self, models: LoadedModels, shots: ShotLookup, picture_at: PictureAt) -> None:
        self._models, self._shots, self._picture_at = models, shots, picture_at

    def page(
        self, ranking: Ranking, retrieved: Retrieved, request: SearchRequest, stop: Event | None
    ) -> Results:
        """With no verdicts, the results are those of the first ranking, and say why."""
        head, floor = _head(ranking.best, self._shots.table.video_of, request)
        rows, first = (each[: request.rerank_depth] for each in head)
        look = SecondLook(shown_name(request.rerank or ""), request.rerank_depth, 0, None)
        ask = self._asker(ranking, retrieved, request, stop)
        try:
            verdicts = self._alike_for_all_pages(lambda: ask(rows, first), request)
        except JudgeFailed as failure:
            look = replace(look, problem=f"{look.model} {failure}, so the first order stands.")
            return replace(page(ranking, retrieved, self._shots, request), rerank=look)
        scores = np.append(blend(first, verdicts, floor), head[1][len(rows) :])
        videos = self._shots.table.video_of[head[0]] if request.per_video else None
        order = _order(scores, videos)
        ranking = replace(ranking, best=_with_head(ranking.best, (head[0][order], scores[order])))
        results = page(ranking, retrieved, self._shots, request)
        ids = (self._shots.table.ids[row] for row in rows.tolist())
        given = {id_: round(v, 4) for id_, v in zip(ids, verdicts.tolist(), strict=True) if v >= 0}
        hits = [replace(hit, verdict=given.get(hit.shot)) for hit in results]
        return replace(results, hits=hits, rerank=replace(look, judged=len(given)))

    def _asker(
        self, ranking: Ranking, retrieved: Retrieved, request: SearchRequest, stop: Event | None
    ) -> Callable[[NDArray, NDArray], NDArray]:
        """From rows and their first scores to verdicts, which are NaN for shots with no picture."""
        model, machine = request.rerank or "", self._models.machine
        if name := stored_model(model, self._shots.generation):
            return lambda rows, _: self._by_stored_model(name, rows, ranking, request)
        asking = Asking(judge_named(model, machine), self._shots, self._picture_at, request, stop)

        def ask(rows: NDArray, first: NDArray) -> NDArray:
            if not len(rows):
                return np.empty(0)
            if not retrieved.first.query:
                raise JudgeFailed("needs a sentence to judge by")
            just_those = replace(ranking, best=lambda k: (rows, first))
            whole = request.model_copy(update={"offset": 0, "k": len(rows)})
            hits = page(just_those, retrieved, self._shots, whole).hits
            verdicts = asking.verdicts(hits, retrieved.first.query)
            if retrieved.later and retrieved.later.query:
                later = [hit.then or hit for hit in hits]
                verdicts = (verdicts + asking.verdicts(later, retrieved.later.query)) / 2
            # The judge sees only pictures, so it may not overrule words that were found.
            by_words = [_owes_to_words(hit, request) for hit in hits]
            return np.where(by_words, np.maximum(verdicts, _places(first)), verdicts)

        return ask

    def _by_stored_model(
        self, name: str, rows: NDArray, ranking: Ranking, request: SearchRequest
    ) -> NDArray:
        """As that model alone would score them, from the embeddings that the store has."""
        if not len(rows):
            return np.empty(0)
        alone = {"models": (name,), "preset": None, "mode": None, "theta": None, "vector": None}
        if not (request.query.strip() or request.add or request.like or request.picture):
            raise JudgeFailed("needs a sentence or an example to judge by")
        asked = request.model_copy(update=alone | {"text": request.uses_text})
        found = retrieve(self._models, self._shots, asked)
        scores = found.first.by_shot.true(rows)
        if found.later and ranking.followers:
            scores = scores + found.later.by_shot.true(ranking.followers.best(rows)[0])
        return normalise(scores.astype(float))

    def _alike_for_all_pages(self, ask: Callable[[], NDArray], request: SearchRequest) -> NDArray:
        """Once a first page has kept the first order, later ones do, or they would repeat shots."""
        search = repr(request.model_copy(update={"offset": 0, "k": 1}))
        key = fingerprint([str(self._shots.generation.folder), search])
        if (failed := ANSWERS.get(key)) and request.offset:
            raise JudgeFailed(failed.decode())
        try:
            verdicts = ask()
        except JudgeFailed as failure:
            if not request.offset:
                ANSWERS.put(key, str(failure).encode(errors="replace"))
            raise
        if failed:
            ANSWERS.put(key, b"")
        return verdicts


def _owes_to_words(hit: Hit, request: SearchRequest) -> bool:
    """Where words are required, every hit has them."""
    are_required = request.said or request.written or split_quotes(request.query)[0]
    return not are_required and any(match.kind != "name" for match in hit.matches)


def _head(
    best: Callable[[int], Ranked], video_of: NDArray, request: SearchRequest
) -> tuple[Ranked, float]:
    """The shots that may move, and a score that no other's exceeds. A video's group stays whole."""
    size = request.rerank_depth
    rows, scores = best(size + (request.per_video or 1))
    videos = video_of[rows]
    while request.per_video and size < len(rows) and videos[size] == videos[size - 1]:
        size += 1
    lowest = scores[: request.rerank_depth].min(initial=np.inf)
    return (rows[:size], scores[:size]), float(scores[size:].max(initial=lowest))


def _places(first: NDArray) -> NDArray:
    return normalise(first.astype(float))


def blend(first: NDArray, verdicts: NDArray, floor: float) -> NDArray:
    """The new scores lie between `floor` and the best first score, so the list's still fall."""
    if not len(first):
        return first
    places = _places(first)
    verdicts = np.where(np.isnan(verdicts), places, verdicts)
    mixed = VERDICT_SHARE * verdicts + (1 - VERDICT_SHARE) * places
    return floor + mixed * max(float(first.max()) - floor, LEAST_SPREAD)


def _order(scores: NDArray, videos: NDArray | None) -> NDArray:
    """Best first. Given each one's video, the videos go by their best shots."""
    order = np.argsort(-scores, kind="stable")
    if videos is None:
        return order
    _, firsts, group = np.unique(videos[order], return_index=True, return_inverse=True)
    return order[np.argsort(firsts[group], kind="stable")]


def _with_head(best: Callable[[int], Ranked], head: Ranked) -> Callable[[int], Ranked]:
    def reordered(k: int) -> Ranked:
        rows, scores = best(k)
        rest = ~np.isin(rows, head[0])
        return np.append(head[0], rows[rest])[:k], np.append(head[1], scores[rest])[:k]

    return reordered
