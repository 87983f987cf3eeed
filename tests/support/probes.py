"""Backbones whose features say which frames they were shown, and in what colour."""

import ctypes
from dataclasses import replace

import torch

from shotseek.extractors.backbones.catalogue import SIDE, Backbone
from tests.support.videos import BARS

NUMBER, COLOUR = f"{__name__}:NumberReader", f"{__name__}:ColourReader"
AS_BYTES = {"mean": (0.0, 0.0, 0.0), "std": (1 / 255,) * 3, "files": ("weights",)}
PROBES = {
    "number": Backbone("number", NUMBER, "tests", 1, sequence=True, **AS_BYTES),
    "numbers": Backbone("numbers", NUMBER, "tests", 32, sequence=False, unit="clip", **AS_BYTES),
    "colour": Backbone("colour", COLOUR, "tests", 4, sequence=True, **AS_BYTES),
}


class Probe(torch.nn.Module):
    """The class is its own loader."""

    def __init__(self, backbone, weights):
        super().__init__()


class NumberReader(Probe):
    def forward(self, pixels):
        centres = ((torch.arange(BARS) + 0.5) * SIDE / BARS).long()
        bits = pixels.float().mean(1)[..., SIDE // 20, centres] > 128
        return (bits * 2 ** torch.arange(BARS, device=bits.device)).sum(-1).reshape(len(pixels), -1)


class ColourReader(Probe):
    def forward(self, pixels):
        colour = pixels[:, :, SIDE // 2 :].float().mean((2, 3)) / 128 - 1
        return torch.nn.functional.pad(colour, (0, 1), value=0.5)


class Cramped(NumberReader):
    """Runs out of memory on more pictures than its weights file says, and notes each try."""

    def __init__(self, backbone, weights):
        super().__init__(backbone, weights)
        self.room, self.tries = int(weights.read_text()), weights.with_name("tries")

    def forward(self, pixels):
        with self.tries.open("a") as file:
            print(len(pixels), file=file)
        if len(pixels) > self.room:
            if pixels.is_cuda:
                torch.empty(1 << 50, dtype=torch.uint8, device=pixels.device)
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return super().forward(pixels)


class Overflowing(NumberReader):
    def forward(self, pixels):
        return super().forward(pixels) + (pixels * 1000).flatten(1)[:, :1] * 0


def segfault(*_):
    ctypes.string_at(0)


def number_probe(loader):
    """The number probe with another loader from this file."""
    return replace(PROBES["number"], loader=f"{__name__}:{loader.__name__}")
