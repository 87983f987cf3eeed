"""Score the rows of the pictures' indexes for a query's sentences, and for its examples."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial, reduce

from shotseek.pipeline.common.errors import NotFoundError
from shotseek.pipeline.common.results import SavedConcept
from shotseek.pipeline.concepts.bank import key_of
from shotseek.pipeline.concepts.words import words
from shotseek.pipeline.search import confidence
from shotseek.pipeline.search.examples import Examples, examples_fit
from shotseek.pipeline.search.fit import Fit, most_confident, together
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
        fits = [self._of_saved(each) for each in self._saved.named_in(text)]
        if not self._saved.are_all_of(text):
            fits.append(self._of_words(text, by_model))
        return reduce(_all_of, fits)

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
        """The store's zero-shot model speaks for one that was adapted from an encoder.

        A model that was trained from scratch may know things that no encoder has words for.
        """
        recipes = {self._models.model(name).card.recipe for name in self._ensemble}
        names = self._models.with_yardsticks[:1] if "pretrained" in recipes else []
        return self._reading(dict.fromkeys(names, 1.0), [])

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
            fit = together(fit, by_examples, examples.share) if fit else by_examples
        if not fit:
            raise NotFoundError(
                f"The store no longer has any example of the saved concept {saved.name!r}: "
                "save it again, or delete it."
            )
        return fit

    def _rows_left(self, references: Sequence[str]) -> list[int]:
        rows = []
        for reference in references:
            with suppress(NotFoundError):
                rows.append(self._shots.row(reference))
        return rows


def _all_of(first: Fit, second: Fit) -> Fit:
    """For the saved concepts of one sentence and then the sentence, which only they understand."""
    return replace(together(first, second), confidence=first.confidence)
