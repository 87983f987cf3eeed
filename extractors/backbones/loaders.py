"""Build each family's network and fill it from its publisher's file format."""

import pkgutil
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from shotseek.extractors.backbones import eight_bit, resnets, siglip, swin
from shotseek.extractors.backbones.catalogue import Backbone
from shotseek.extractors.backbones.naming import check_library
from shotseek.extractors.errors import ExtractorError
from shotseek.extractors.halving import is_out_of_memory
from shotseek.extractors.runtime import Runtime, prepare
from shotseek.extractors.sampling import CLIP_FRAMES

TextTower = Callable[[Sequence[str]], Tensor]  # sentences -> unit vectors

MOST_MPS_ERROR = 0.1  # of the features' length, which is a cosine of 0.995


def _timm_network(backbone: Backbone) -> Any:
    import timm

    return timm.create_model(backbone.published_as.removeprefix("timm/"), pretrained=False).eval()


def load_timm(backbone: Backbone, weights: Path) -> nn.Module:
    """Any timm network, as it is."""
    network = _timm_network(backbone)
    network.load_state_dict(load_file(weights))
    network.reset_classifier(0)
    return network


def load_resnet(backbone: Backbone, weights: Path) -> nn.Module:
    return resnets.resnet(load_timm(backbone, weights))


def load_swin(backbone: Backbone, weights: Path) -> nn.Module:
    from timm.models.swin_transformer import checkpoint_filter_fn

    network = _timm_network(backbone)
    # Swin's files circulate under its authors' layer names as well as timm's.
    network.load_state_dict(checkpoint_filter_fn(load_file(weights), network))
    return swin.swin(network)


def load_siglip(backbone: Backbone, weights: Path) -> nn.Module:
    return siglip.load_tower(weights, "vision")


def load_slowfast(backbone: Backbone, weights: Path) -> nn.Module:
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # about its use of jit
        from pytorchvideo.models.hub import slowfast_r50

    network = slowfast_r50(pretrained=False).eval()
    checkpoint = torch.load(weights, map_location="cpu", weights_only=True)
    network.load_state_dict(checkpoint["model_state"])
    return resnets.SlowFastTrunk(list(network.blocks[:-2]))


def load_text_tower(backbone: Backbone, weights: Path, runtime: Runtime) -> TextTower:
    with reading_weights(backbone, weights):
        return pkgutil.resolve_name(backbone.text or "")(weights, runtime)


@contextmanager
def reading_weights(backbone: Backbone, weights: Path) -> Iterator[None]:
    check_library(backbone)
    try:
        yield
    except Exception as error:  # each file format has errors of its own
        if is_out_of_memory(error):
            raise
        raise ExtractorError(
            f"{weights} does not hold the weights of {backbone.name} as "
            f"{backbone.published_as} publishes them ({type(error).__name__})."
        ) from error


class Network:
    """A loaded backbone: pictures as bytes in, float16 features out."""

    def __init__(self, backbone: Backbone, weights: Path, runtime: Runtime) -> None:
        with reading_weights(backbone, weights), torch.no_grad():
            network = pkgutil.resolve_name(backbone.loader)(backbone, weights)
        self.in_eight_bits = (
            backbone.adaptive
            and isinstance(network, siglip.VisionTower)
            and eight_bit.is_quicker(runtime)
            and eight_bit.convert(network)
        )
        if self.in_eight_bits:
            runtime = replace(runtime, dtype=torch.float32)
        self.backbone, self._weights, self.runtime = backbone, weights, runtime
        try:
            with runtime.turn():
                self._move(network)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            raise ExtractorError(
                f"The GPU has too little free memory to load {backbone.name}: "
                "free some, or pass --device cpu."
            ) from None
        if runtime.on_mps:
            self._compare_with_cpu()

    def _move(self, network: nn.Module) -> None:
        backbone, runtime = self.backbone, self.runtime
        self._network = prepare(network, runtime)
        # For a whole row, since a CPU's loop over three values is not vectorised.
        mean, std = (
            torch.tensor([each] * backbone.side, device=runtime.device)
            for each in (backbone.mean, backbone.std)
        )
        self._gain, self._offset = 1 / (255 * std), -mean / std

    def _compare_with_cpu(self) -> None:
        """Some of a Mac's kernels have given wrong answers, which a store would keep for good."""
        backbone, seeded = self.backbone, torch.Generator().manual_seed(0)
        frames = (CLIP_FRAMES,) if backbone.unit == "clip" else ()
        coarse = torch.randint(256, (2, *frames, 4, 4, 3), generator=seeded, dtype=torch.uint8)
        blocks = torch.arange(backbone.side) * 4 // backbone.side
        pictures = coarse.index_select(-2, blocks).index_select(-3, blocks)
        on_cpu = Runtime(torch.device("cpu"), torch.float32)
        right = Network(replace(backbone, adaptive=False), self._weights, on_cpu)(pictures).float()
        try:
            with self.runtime.turn():
                given = self(pictures.to(self.runtime.device)).cpu().float()
            if (given - right).norm() <= MOST_MPS_ERROR * right.norm():
                return
            fault = "its features differ from the CPU's"
        except RuntimeError as error:  # also for an operator that it lacks
            fault = str(error).partition("\n")[0][:200]
        raise ExtractorError(
            f"{backbone.name} does not work on this Mac's GPU ({fault}): pass --device cpu."
        )

    @cached_property
    def _in_fp32(self) -> "Network":
        return Network(self.backbone, self._weights, replace(self.runtime, dtype=torch.float32))

    @torch.inference_mode()
    def __call__(self, pictures: Tensor) -> Tensor:
        """`pictures` is batch x side x side x RGB; clips have time after batch."""
        scaled = self._offset.addcmul(pictures, self._gain).to(self.runtime.dtype)
        # Only the strides change, which leaves the memory in the fast channels-last order.
        features = self._network(scaled.movedim(-1, 1)).to(torch.float16)
        is_finite = bool(features.isfinite().all())
        if not is_finite and self.runtime.dtype == torch.float16:  # it overflowed on the way
            return self._in_fp32(pictures)
        if features.shape[1] != self.backbone.dim or not is_finite:
            raise ExtractorError(
                f"The weights of {self.backbone.name} do not give "
                f"{self.backbone.dim} finite features a {self.backbone.unit}."
            )
        return features
