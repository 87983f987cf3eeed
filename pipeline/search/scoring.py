"""One model's scores for a sentence, over a generation's shots."""

from collections.abc import Mapping
from threading import Lock

from numpy.typing import NDArray

from shotseek.extractors.frames import Picture
from shotseek.indexes.fusion import Signal
from shotseek.indexes.model_index import ModelIndex
from shotseek.pipeline.common.choices import Mode
from shotseek.pipeline.models.model import Model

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

    def terms(self, text: str, weights: Mapping[int, float], theta: float, exact: bool) -> Terms:
        terms = []
        if theta < 1:
            with _TEXT_TURN:
                [vector] = self.model.embed_texts([text])
            self.model.check_finite(vector)
            terms.append((1 - theta, self.index.cosines(vector, exact)))
        if theta > 0:
            terms.append((theta, Signal.of(self.index.concept_scores(weights))))
        return terms

    def example_vector(self, example: int | Picture) -> NDArray | None:
        """The embedding of a row or of a picture, if this model can give one."""
        if isinstance(example, int):
            return self.index.embedding(example)
        with _PICTURE_TURN:
            return self.model.embed_picture(example) if self.model.card.takes_pictures else None
