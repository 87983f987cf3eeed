"""One model's scores for a sentence, over a generation's shots."""

from functools import cached_property
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from shotseek.extractors.frames import Picture
from shotseek.indexes.background import Background
from shotseek.indexes.fusion import Signal
from shotseek.indexes.model_index import ModelIndex
from shotseek.pipeline.common.choices import Mode
from shotseek.pipeline.models.model import Model
from shotseek.pipeline.models.yardstick import HUB_PENALTY, Usual
from shotseek.pipeline.search.ranking import Scores

Terms = list[tuple[float, Signal]]  # each signal's weight in a sum

# A network loads when first used and then takes every core, so threads take turns. Scans need not.
_TEXT_TURN, _PICTURE_TURN = Lock(), Lock()


class Scorer:
    def __init__(self, model: Model, index: ModelIndex) -> None:
        self.model, self.index = model, index

    def settings(self, mode: Mode | None, theta: float | None) -> tuple[Mode, float]:
        """What was asked for, completed with the model's own choices."""
        card = self.model.card
        mode = mode or (card.mode if theta is None else "fusion")
        if mode == "embedding" or (mode == "fusion" and not card.concepts):
            return "embedding", 0.0
        return mode, 1.0 if mode == "concept" else card.theta if theta is None else theta

    def text_vector(self, text: str) -> NDArray:
        with _TEXT_TURN:
            [vector] = self.model.embed_texts([text])
        self.model.check_finite(vector)
        return vector

    def by_embedding(self, vector: NDArray, exact: bool, plain: bool) -> Signal:
        """For a sentence's vector. Trained models correct for hubs in their own way."""
        corrects = self.model.yardstick and not plain
        return self.index.cosines(vector, exact, self._hub_penalties if corrects else None)

    @cached_property
    def _usual(self) -> Usual:
        return Usual(*self.index.figures)

    @cached_property
    def _hub_penalties(self) -> NDArray:
        return HUB_PENALTY * self._usual.hubness

    @cached_property
    def _spread(self) -> float:
        """The store's mean is steadier than each row's own. A row with no embedding has 0."""
        spreads = self._usual.spread
        return max(float(spreads.sum()) / max(1, int(np.count_nonzero(spreads))), 1e-6)

    def cosines(self, vector: NDArray, exact: bool) -> Scores:
        """Plain ones. Nothing is scanned until all are asked for."""

        def at(rows: NDArray | None) -> NDArray:
            if rows is None:
                return self.index.cosines(vector, exact).values
            return self.index.cosines_at(vector, rows)

        return Scores(at, True)

    def deviations(self, vector: NDArray, rows: NDArray | None, exact: bool) -> NDArray:
        """How much better the rows, or all, fit a sentence's vector than they do any other."""
        assert self.model.yardstick
        usual = self._usual.mean if rows is None else self._usual.mean[rows]
        above = (self.cosines(vector, exact).at(rows) - usual) / self._spread
        return above + self.model.yardstick.bonus(vector)

    def concept(self, number: int) -> Scores:
        def at(rows: NDArray | None) -> NDArray:
            if rows is None:
                return self.index.concept_scores({number: 1.0})
            return self.index.concept_cells(number, rows)

        return Scores(at, True)

    @cached_property
    def background(self) -> Background:
        return Background(self.index.sample())

    def example_vector(self, example: int | Picture) -> NDArray | None:
        """The embedding of a row or of a picture, if this model can give one."""
        if isinstance(example, int):
            return self.index.embedding(example)
        with _PICTURE_TURN:
            return self.model.embed_picture(example) if self.model.card.takes_pictures else None
