"""How each model reads a query, and the scores that an ensemble gives it."""

from collections.abc import Sequence
from functools import cache, cached_property, partial

from numpy.typing import NDArray

from shotseek.indexes.fusion import Signal, mix
from shotseek.pipeline.common.results import ConceptScore, ModelUse
from shotseek.pipeline.concepts.words import telling_words
from shotseek.pipeline.search.presets import PRESETS
from shotseek.pipeline.search.ranking import Scores
from shotseek.pipeline.search.request import SearchOptions
from shotseek.pipeline.search.scoring import Scorer, Terms


class ModelQuery:
    """How one model reads a query's sentences."""

    def __init__(
        self,
        name: str,
        scorer: Scorer,
        share: float,
        parts: Sequence[tuple[str, bool]],
        options: SearchOptions,
    ) -> None:
        self._name, self._scorer, self.share = name, scorer, share
        self.has_concepts = len(scorer.model.bank) > 0
        self.has_yardstick = scorer.model.yardstick is not None
        self._vector, self._plain = cache(scorer.text_vector), options.plain
        usual = PRESETS[options.preset].mode if options.preset and options.theta is None else None
        self._mode, self._theta = scorer.settings(options.mode or usual, options.theta)
        self._weights = {text: scorer.model.concept_weights(text) for text, _ in parts}
        self.understood = {text: scorer.model.understands(text) for text, _ in parts}
        self._concepts = list(
            dict.fromkeys((n, negated) for text, negated in parts for n in self._weights[text])
        )

    def _theta_of(self, text: str) -> float:
        return 0 if self._falls_back(text) else self._theta

    def embeds(self, text: str) -> bool:
        return self.understood[text] and self._theta_of(text) < 1

    def terms(self, text: str, exact: bool) -> Terms:
        terms, theta, scorer = [], self._theta_of(text), self._scorer
        if theta < 1:
            terms.append((1 - theta, scorer.by_embedding(self._vector(text), exact, self._plain)))
        if theta > 0:
            terms.append((theta, Signal.of(scorer.index.concept_scores(self._weights[text]))))
        return terms

    def cosines(self, text: str, rows: NDArray) -> NDArray:
        return self._scorer.index.cosines_at(self._vector(text), rows)

    def deviations(self, text: str, rows: NDArray | None, exact: bool) -> NDArray:
        return self._scorer.deviations(self._vector(text), rows, exact)

    def _falls_back(self, text: str) -> bool:
        """With no concept, or in concept mode none that a shot has, only the embedding can rank."""
        if self._theta == 1:
            return not any(
                len(self._scorer.index.concept_column(n)[0]) for n in self._weights[text]
            )
        return self._mode != "embedding" and not self._weights[text]

    @cached_property
    def unknown_words(self) -> list[str]:
        bank = self._scorer.model.bank
        unknown = (word for text in self._weights for word in bank.unknown_words(text))
        return list(dict.fromkeys(unknown)) if self.has_concepts else []

    def ignored_words(self) -> list[str]:
        """Those that neither name a concept that counts, nor reach the embedding."""
        model, used = self._scorer.model, dict[str, bool]()
        for text in self._weights:
            theta = self._theta_of(text)
            unknown = model.bank.unknown_words(text)
            for word in telling_words(text):
                counts = (theta > 0 and word not in unknown) or (theta < 1 and model.reads(word))
                used[word] = used.get(word, False) or counts
        return [word for word, is_used in used.items() if not is_used]

    def use(self) -> ModelUse:
        bank = self._scorer.model.bank
        return ModelUse(
            name=self._name,
            mode=self._mode if self._concepts else "embedding",
            theta=self._theta if self._concepts else 0.0,
            concepts=list(dict.fromkeys(bank.names[number] for number, _ in self._concepts)),
            fell_back=any(map(self._falls_back, self._weights)),
            weight=self.share,
            unknown_words=self.unknown_words,
            understood=all(self.understood.values()),
        )

    def explain(self, rows: NDArray) -> list[list[ConceptScore]]:
        """For each concept, its score in each of the rows."""
        names = self._scorer.model.bank.names
        return [
            [
                ConceptScore(self._name, names[number], round(score, 3), negated)
                for score in self._scorer.index.concept_cells(number, rows).tolist()
            ]
            for number, negated in self._concepts
        ]


def unknown_words(by_model: Sequence[ModelQuery]) -> list[str]:
    """Those that are among no model's concepts."""
    lacking = [each.unknown_words for each in by_model if each.has_concepts]
    return [word for word in next(iter(lacking), []) if all(word in each for each in lacking)]


def sentence_scores(text: str, by_model: Sequence[ModelQuery], exact: bool) -> Scores:
    """A model that knows no word of the text would only add noise, so the others take its share."""
    able = [each for each in by_model if each.understood[text]] or by_model
    total = sum(each.share for each in able)
    terms = [(r.share / total * w, signal) for r in able for w, signal in r.terms(text, exact)]
    return Scores(partial(mix, terms), any(signal.true_scores for _, signal in terms))
