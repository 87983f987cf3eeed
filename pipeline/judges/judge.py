"""The one interface of every model that takes a second look."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from shotseek.pipeline.common.errors import ModelError

ONE_PICTURE = "Does this picture show the following?\n{}\nAnswer yes or no."
SEVERAL_PICTURES = (
    "These are frames of one shot. Does it show the following?\n{}\nAnswer yes or no."
)
WORDING = (ONE_PICTURE, SEVERAL_PICTURES)


class JudgeFailed(ModelError):
    """Its message goes on from the model's name, as in "did not answer". A visitor may see it."""


def question(sentence: str, pictures: int) -> str:
    return WORDING[pictures > 1].format(sentence)


class Judge(ABC):
    """Making one loads nothing, so a search whose answers are all cached imports no torch."""

    gives_probabilities = True  # else its scores compare only with each other, as cosines do
    at_once = 1  # how many shots it may be asked about together

    @property
    @abstractmethod
    def id(self) -> str:
        """Of all that decides its answers."""

    @abstractmethod
    def load(self) -> None:
        """Do what is slow only once, so that it does not count against a search's time."""

    @abstractmethod
    def score(self, jpegs: Sequence[bytes], sentence: str, deadline: float) -> float:
        """For one shot. `deadline` is by `time.monotonic`, for a judge that can be cut short."""
