"""What the training loop needs of a recipe."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from shotseek.pipeline.training.dataset import Dataset
from shotseek.pipeline.training.sizes import Schedule

BATCH = 512


class Learner(ABC):
    """Creating one checks the request and is quick; `start` does the long work."""

    network: nn.Module
    schedule: Schedule
    dim: int
    # Whatever else decides the result, so that a stopped run is resumed only by the same one.
    settings: list[Any]
    details: dict[str, Any]  # for the model's card
    searches_untrained = False  # if so, it is judged before its first epoch too
    judged_by: tuple[str, ...] = ("text to video", "video to text")  # the sum of these measures

    @abstractmethod
    def start(self, data: Dataset) -> int:
        """Make the network, and return how many examples an epoch has."""

    def begin(self) -> None:  # noqa: B027
        """Just before the first epoch."""

    @abstractmethod
    def losses(self, examples: NDArray) -> dict[str, Tensor]:
        """Each summed over the examples."""

    def settle(self) -> None:  # noqa: B027
        """After each epoch, fit what is not learnt by gradient."""

    def choose_captions(self, data: Dataset) -> NDArray:
        """Those that it can afford to embed."""
        return np.arange(len(data))

    @abstractmethod
    def embed_clips(self, data: Dataset, clips: NDArray) -> Tensor: ...

    @abstractmethod
    def embed_queries(self, queries: Sequence[str]) -> Tensor: ...

    @torch.no_grad()
    def embed_all(self, data: Dataset) -> Tensor:
        self.network.eval()
        parts = np.split(np.arange(data.clip_count), range(BATCH, data.clip_count, BATCH))
        return torch.cat([self.embed_clips(data, part) for part in parts])
