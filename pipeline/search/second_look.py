"""An optional step between `rerank` and `page`: another model judges the best shots."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from threading import Event

import numpy as np
from numpy.typing import NDArray

from shotseek.indexes.fusion import normalise
from shotseek.pipeline.common.digests import fingerprint
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.results import Hit, Results, SecondLook
from shotseek.pipeline.judges.cache import ANSWERS
from shotseek.pipeline.judges.choosing import judge_named, stored_model
from shotseek.pipeline.judges.judge import JudgeFailed
from shotseek.pipeline.judges.names import shown_name
from shotseek.pipeline.search.asking import Asking, PictureAt
from shotseek.pipeline.search.confidence import DIGITS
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


@dataclass(frozen=True)
class Verdicts:
    """Each has a value for every shot that was to be judged."""

    values: NDArray  # from 0 to 1, or NaN for a shot with no picture
    exempt: NDArray | bool = False  # from being lowered, since the judge cannot see why it is there
    surer: Sequence[Hit] = ()  # with the confidences that probabilities have raised


class SecondLooking:
    """For one search."""

    def __init__(
        self,
        models: LoadedModels,
        shots: ShotLookup,
        retrieved: Retrieved,
        ranking: Ranking,
        request: SearchRequest,
    ) -> None:
        self._models, self._shots, self._retrieved = models, shots, retrieved
        self._ranking, self._request, self._model = ranking, request, request.rerank or ""
        self._head, self._floor = _head(ranking.best, shots.table.video_of, request)
        self._rows, self._first = (each[: request.rerank_depth] for each in self._head)

    def page(self, picture_at: PictureAt, stop: Event | None) -> Results:
        """With no verdicts, the results are those of the first ranking, and say why."""
        look = SecondLook(shown_name(self._model), self._request.rerank_depth, 0, None)
        if name := stored_model(self._model, self._shots.generation):
            judge = partial(self._by_stored_model, name)
        else:
            named = judge_named(self._model, self._models.machine)
            judge = partial(self._by, Asking(named, self._shots, picture_at, self._request, stop))
        try:
            verdicts = self._alike_for_all_pages(judge) if len(self._rows) else None
        except JudgeFailed as failure:
            verdicts = None
            look = replace(look, problem=f"{look.model} {failure}, so the first order stands.")
        if not verdicts:
            return replace(self._page(self._ranking.best, self._request), rerank=look)
        results = self._with(verdicts, self._page(self._reordered(verdicts), self._request))
        return replace(results, rerank=replace(look, judged=int((verdicts.values >= 0).sum())))

    def _page(self, best: Callable[[int], Ranked], request: SearchRequest) -> Results:
        return page(replace(self._ranking, best=best), self._retrieved, self._shots, request)

    def _reordered(self, verdicts: Verdicts) -> Callable[[int], Ranked]:
        rows, scores = self._head
        scores = np.append(blend(self._first, verdicts, self._floor), scores[len(self._rows) :])
        order = _order(
            scores, self._shots.table.video_of[rows] if self._request.per_video else None
        )
        return _with_head(self._ranking.best, (rows[order], scores[order]))

    def _with(self, verdicts: Verdicts, results: Results) -> Results:
        """A yes raises a hit's confidence, or the new best hit might be folded away as weak."""
        ids, surer = self._shots.table.ids, verdicts.surer
        judged = {ids[self._rows[at]]: at for at in np.flatnonzero(verdicts.values >= 0).tolist()}

        def told(hit: Hit) -> Hit:
            if (at := judged.get(hit.shot)) is None:
                return hit
            if surer:
                hit = replace(hit, confidence=surer[at].confidence, then=surer[at].then)
            return replace(hit, verdict=round(float(verdicts.values[at]), 4))

        nothing = results.nothing_matches and all(hit.is_weak for hit in surer)
        return replace(results, hits=[*map(told, results)], nothing_matches=nothing)

    def _by(self, asking: Asking) -> Verdicts:
        first, later = self._retrieved.first, self._retrieved.later
        if not first.query:
            raise JudgeFailed("needs a sentence to judge by")
        if saved := self._retrieved.saved_concepts:
            raise JudgeFailed(f"does not know the saved concept {saved[0]!r}")
        whole = self._request.model_copy(update={"offset": 0, "k": len(self._rows)})
        hits = self._page(lambda k: (self._rows, self._first), whole).hits
        values = asking.verdicts(hits, first.query)
        surer = [*map(_surer, hits, values.tolist())]
        if later and later.query:
            followers = [hit.then or hit for hit in hits]
            theirs = asking.verdicts(followers, later.query)
            pairs = zip(surer, map(_surer, followers, theirs.tolist()), strict=True)
            values, surer = (values + theirs) / 2, [replace(a, then=b) for a, b in pairs]
        liked = np.isin(self._rows, [*map(self._shots.row, self._request.like)])
        exempt = liked | [_owes_to_words(hit, self._request) for hit in hits]
        return Verdicts(values, exempt, surer if asking.gives_probabilities else ())

    def _by_stored_model(self, name: str) -> Verdicts:
        """As that model alone would score them, from the embeddings that the store has."""
        request, followers = self._request, self._ranking.followers
        if not (request.query.strip() or request.add or request.like or request.picture):
            raise JudgeFailed("needs a sentence or an example to judge by")
        unset = ("preset", "mode", "theta", "vector", "min_confidence")
        alone = {"models": (name,), "concepts": (), "text": request.uses_text}
        request = request.model_copy(update=alone | dict.fromkeys(unset))
        try:
            found = retrieve(self._models, self._shots, request)
        except InputError as error:  # the first search took the request, so it is this model's
            raise JudgeFailed(f"failed ({str(error).rstrip('.')})") from None
        scores = found.first.by_shot.true(self._rows)
        if found.later and followers:
            scores = scores + found.later.by_shot.true(followers.best(self._rows)[0])
        return Verdicts(normalise(scores.astype(float)))

    def _alike_for_all_pages(self, judge: Callable[[], Verdicts]) -> Verdicts:
        """Once a first page has kept the first order, later ones do, or they would repeat shots."""
        search = repr(self._request.model_copy(update={"offset": 0, "k": 1}))
        key = fingerprint([str(self._shots.generation.folder), search])
        is_first = not self._request.offset
        if (failed := ANSWERS.get(key)) and not is_first:
            raise JudgeFailed(failed.decode())
        try:
            verdicts = judge()
        except JudgeFailed as failure:
            if is_first:
                ANSWERS.put(key, str(failure).encode(errors="replace"))
            raise
        if failed:
            ANSWERS.put(key, b"")
        return verdicts


def _surer(hit: Hit, verdict: float) -> Hit:
    if hit.confidence is None or np.isnan(verdict):
        return hit
    mixed = VERDICT_SHARE * verdict + (1 - VERDICT_SHARE) * hit.confidence
    return replace(hit, confidence=max(hit.confidence, round(mixed, DIGITS)))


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


def blend(first: NDArray, verdicts: Verdicts, floor: float) -> NDArray:
    """The new scores lie between `floor` and the best first score, so the list's still fall."""
    places = normalise(first.astype(float))
    kept = np.isnan(verdicts.values) | (verdicts.exempt & (verdicts.values < places))
    mixed = VERDICT_SHARE * np.where(kept, places, verdicts.values) + (1 - VERDICT_SHARE) * places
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
