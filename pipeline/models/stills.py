"""A picture's features, as those of a shot that shows nothing else."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import numpy as np
from PIL import Image

from shotseek.extractors.backbones.weights import find_weights
from shotseek.extractors.frames import Picture
from shotseek.extractors.framing import Framing
from shotseek.extractors.sampling import CLIP_FRAMES
from shotseek.pipeline.common.errors import ModelError
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.models.card import describe_mismatch
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.features import backbone_column, comparable, row_of
from shotseek.pipeline.store.reading import Ragged

if TYPE_CHECKING:
    from shotseek.extractors.backbones.loaders import Network

# The models of an ensemble share their backbones.
_networks: "WeakValueDictionary[tuple[str, str], Network]" = WeakValueDictionary()


def checked_weights(column: ColumnSpec, machine: Machine) -> Path:
    """The file of the very weights that made the features `column`."""
    at_hand = comparable(backbone_column(row_of(column), machine.weights))
    if at_hand != comparable(column):
        raise ModelError(
            "The weights at hand did not make these features: "
            f"{describe_mismatch(comparable(column), [at_hand])}."
        )
    return find_weights(row_of(column), machine.weights)


def framed(picture: Picture, framing: Framing) -> Picture:
    """A picture of any size, as the decoders would render a frame that showed it."""
    size = framing.scaled_size(picture.shape[1] / picture.shape[0])
    scaled = np.asarray(Image.fromarray(picture).resize(size, Image.Resampling.BILINEAR))
    return np.array(framing.middle(scaled))


class Stills:
    def __init__(self, column: ColumnSpec, machine: Machine) -> None:
        self._column, self._machine = column, machine

    @cached_property
    def _network(self) -> "Network":
        from shotseek.extractors.backbones.loaders import Network
        from shotseek.extractors.runtime import choose_runtime

        weights = checked_weights(self._column, self._machine)
        key = (self._column.id, self._machine.device)
        if (network := _networks.get(key)) is None:
            runtime = choose_runtime(self._machine.device)
            network = _networks[key] = Network(row_of(self._column), weights, runtime)
        return network

    def features(self, picture: Picture) -> Ragged:
        import torch

        network = self._network
        picture = framed(picture, network.backbone.framing)
        pixels = np.stack([picture] * CLIP_FRAMES) if network.backbone.unit == "clip" else picture
        with network.runtime.turn():
            batch = torch.from_numpy(pixels[None]).to(network.runtime.device)
            return Ragged(network(batch).cpu().numpy(), np.array([0, 1]))
