"""The types that decoders, the shot detector and the samplers exchange."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from torch import Tensor

Picture = NDArray[np.uint8]  # height x width x RGB
Pixels: TypeAlias = "Picture | Tensor"  # the second on a GPU

# Raise it when a change to the decoders gives other pictures of ordinary, HDR or interlaced video.
# It is part of every feature column's name, so stores are then extracted again.
RENDERING_VERSION = 1


class Span(NamedTuple):
    """Seconds from a video's first frame; the end is not part of the span."""

    start: float
    end: float


@dataclass(frozen=True)
class Frame:
    """A decoded frame. Converting it costs more than decoding it, so that is done on demand."""

    time: float
    duration: float
    aspect: float  # width over height, as a player shows it
    render: Callable[[int, int], Picture]  # (width, height) -> upright picture
    render_on_gpu: Callable[[int, int], "Tensor"] | None = None  # for a frame that is there
    lines: int = 0  # its own height in pixels, upright

    def pixels(self, width: int, height: int) -> Pixels:
        """Rendered where the networks run."""
        return (self.render_on_gpu or self.render)(width, height)


class Reader(Protocol):
    """One pass through a video. Frames come in the order shown, from time 0 unless lost."""

    damage: str | None  # set during the pass if part of the file was unreadable
    decoded_by: str

    def __iter__(self) -> Iterator[Frame]: ...
