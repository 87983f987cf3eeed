"""Score the rows of the pictures' indexes for a query's sentences, and for its examples."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial, reduce

import numpy as np
from numpy.typing import NDArray

from shotseek.pipeline.common.errors import NotFoundError
from shotseek.pipeline.common.results import SavedConcept
from shotseek.pipeline.concepts.bank import key_of
from shotseek.pipeline.concepts.words import words
from shotseek.pipeline.search import confidence
from shotseek.pipeline.search.examples import Examples, examples_fit
from shotseek.pipeline.search.fit import Fit, least_confident, most_confident, together
from shotseek.pipeline.search.loaded_models import LoadedModels
from shotseek.pipeline.search.model_query import ModelQuery, sentence_scores
from shotseek.pipeline.search.query import Query, combine, parse, sentences
from shotseek.pipeline.search.ranking import Scores
from shotseek.pipeline.search.request import SearchRequest
from shotseek.pipeline.search.saved_concepts import SavedNames
from shotseek.pipeline.search.shot_lookup import ShotLookup


class Fitting:
    """For one search."""

    def __init__(
        self,
        models: LoadedModels,
        shots: ShotLookup,
        request: SearchRequest,
        ensemble: Mapping[str, float],
        saved: SavedNames,
    ) -> None:
        self._models, self._shots, self._request = models, shots, request
        self._ensemble, self._saved = ensemble, saved

    def by_model(self, *queries: Query | None) -> list[ModelQuery]:
        parts = [part for query in queries for part in sentences(query)]
        parts = [part for part in parts if not self._saved.are_all_of(part[0])]
        return self._reading(self._ensemble, parts)

    def _reading(
        self, ensemble: Mapping[str, float], parts: Sequence[tuple[str, bool]]
    ) -> list[ModelQuery]:
        return [
            ModelQuery(name, self._models.scorer(name), share, parts, self._request)
            for name, share in ensemble.items()
        ]

    def of_query(self, query: Query, by_model: Sequence[ModelQuery]) -> Fit:
        negated = dict(sentences(query))
        fits = {text: self._of_sentence(text, by_model) for text in negated}
        scores = Scores(
            lambda rows: combine(query, lambda text: fits[text].scores.at(rows)),
            any(fit.scores.estimated for fit in fits.values()),
        )
        sure = confidence.of_query(query, {text: fit.confidence for text, fit in fits.items()})
        return Fit(scores, sure, next((fits[t].cosines for t in fits if not negated[t]), None))

    def _of_sentence(self, text: str, by_model: Sequence[ModelQuery]) -> Fit:
        saved = [self._of_saved(each) for each in self._saved.named_in(text)]
        rest = [] if self._saved.are_all_of(text) else [self._of_words(text, by_model)]
        # The sentence cannot be sure of a name that only the saved concepts understand.
        sure = least_confident(each.confidence for each in saved or rest)
        return replace(reduce(together, [*saved, *rest]), confidence=sure)

    def _of_words(self, text: str, by_model: Sequence[ModelQuery]) -> Fit:
        exact, count = self._request.exact, len(self._shots.table)
        judges = [each for each in by_model if each.has_yardstick] or self._outside_judges
        sure = confidence.of_sentence(text, judges, count, exact)
        embedding = [each for each in by_model if each.has_yardstick or each.embeds(text)]
        main = max(embedding, key=lambda each: each.share, default=None)
        return Fit(
            sentence_scores(text, by_model, exact),
            sure and most_confident([sure, *self._as_required_concept(text)]),
            partial(main.cosines, text) if main else None,
        )

    @cached_property
    def _outside_judges(self) -> list[ModelQuery]:
        lender = self._models.lender_of_confidence(self._ensemble)
        return self._reading({lender: 1.0} if lender else {}, [])

    def _as_required_concept(self, text: str) -> list[Scores]:
        """A list of the shots that have a concept must not doubt that they have it."""
        if key_of(words(text)) not in [key_of(words(name)) for name in self._request.concepts]:
            return []
        scorers = map(self._models.scorer, self._ensemble)
        return [
            s.concept(number) for s in scorers if (number := s.model.bank.find(text)) is not None
        ]

    def _of_saved(self, saved: SavedConcept) -> Fit:
        """Its own query names no saved concept, so none can lead back to itself."""
        examples = Examples(self._rows_left(saved.like), self._rows_left(saved.unlike))
        fit = None
        if saved.query:
            plain = Fitting(self._models, self._shots, self._request, self._ensemble, SavedNames())
            fit = plain.of_query(query := parse(saved.query), plain.by_model(query))
        if examples.like or (fit and examples.unlike):
            by_examples, _ = examples_fit(
                examples, self._models, self._ensemble, self._request.exact
            )
            fit = (
                together(fit, by_examples, examples.share)
                if fit and by_examples
                else fit or by_examples
            )
        if not fit:
            raise NotFoundError(
                f"The store no longer has any example of the saved concept {saved.name!r}: "
                "save it again, or delete it."
            )
        unliked = partial(self._zero_for, examples.unlike)
        return Fit(unliked(fit.scores), fit.confidence and unliked(fit.confidence), fit.cosines)

    def _zero_for(self, shots: Sequence[int], scores: Scores) -> Scores:
        """They are not left out, since after NOT they are just what is wanted."""
        if not shots:
            return scores
        is_zero = np.isin(self._shots.table.index_shots, shots)

        def at(rows: NDArray | None) -> NDArray:
            return np.where(is_zero if rows is None else is_zero[rows], 0, scores.at(rows))

        return Scores(at, scores.estimated)

    def _rows_left(self, references: Sequence[str]) -> list[int]:
        rows = []
        for reference in references:
            with suppress(NotFoundError):
                rows.append(self._shots.row(reference))
        return rows
