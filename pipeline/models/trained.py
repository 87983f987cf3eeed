"""What every trained model does: fill its networks from its weights file."""

from functools import cached_property
from typing import TypeVar

import torch
from safetensors import SafetensorError, safe_open
from torch import nn

from shotseek.extractors.runtime import choose_general_device
from shotseek.pipeline.common.errors import ModelError
from shotseek.pipeline.models.card import WEIGHTS
from shotseek.pipeline.models.model import Model

Part = TypeVar("Part", bound=nn.Module)


class TrainedModel(Model):
    @cached_property
    def _device(self) -> torch.device:
        return choose_general_device(self.machine.device)

    def _filled(self, prefix: str, part: Part) -> Part:
        path = self.folder / WEIGHTS
        try:
            with safe_open(path, framework="pt") as file:
                part.load_state_dict({k: file.get_tensor(prefix + k) for k in part.state_dict()})
        except (SafetensorError, RuntimeError) as error:
            raise ModelError(
                f"{path} does not hold the network that its model describes."
            ) from error
        return part.eval().to(self._device)
