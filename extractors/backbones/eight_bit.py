"""SigLIP's picture tower with its matrix products in 8 bits, for a CPU.

A few channels of a layer's input are far larger than the rest, and would leave the others no
bits. So each is centred and scaled first, and the weights undo that (SmoothQuant, Xiao et al.,
2023). Each token is then spread over the 256 values by its own least and greatest, so nothing is
ever clipped, and a frame's features do not depend on its batch. All else stays in float32.
"""

import hashlib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from shotseek.extractors.backbones import onednn
from shotseek.extractors.runtime import Runtime

# Each is named after the weights that it was measured on, by scripts/calibrate.py.
CALIBRATIONS = Path(__file__).with_name("calibrations")
Calibration = dict[str, Tensor]  # by layer, the mean and the deviation of each input channel
Product = Callable[[Tensor], Tensor]

# Of a channel, against the layer's median.
LEAST_SPREAD = 0.5  # one that was quiet in calibration may not always be
MOST_SPREAD = 256  # in the published weights, one layer passes this, and stays in float32


def is_quicker(runtime: Runtime) -> bool:
    """AMX multiplies bf16 so quickly that the passes which make the bytes would eat the gain."""
    cpu = torch.cpu.get_capabilities()
    on_amx = runtime.dtype == torch.bfloat16 and cpu.get("amx_bf16", False)
    return runtime.on_cpu and cpu.get("avx2", False) and not on_amx and onednn.has_bytes()


def calibration_path(tower: nn.Module) -> Path:
    digest = hashlib.sha256()
    for _, tensor in sorted(tower.state_dict().items()):
        digest.update(tensor.flatten().view(torch.uint8).numpy().data)
    return CALIBRATIONS / f"{digest.hexdigest()[:16]}.safetensors"


@torch.no_grad()
def convert(tower: Any) -> bool:
    """In place, and only if these very weights have a calibration. Says whether they have."""
    if not (path := calibration_path(tower)).exists():
        return False
    calibration, layers = load_file(path), tower.encoder.layers
    for number, layer in enumerate(layers):
        linears = {
            name: _quickest(parts, calibration[f"{number}.{name}"])
            for name, parts in _linears(layer).items()
        }
        layers[number] = Layer(layer, **linears)
    return True


@torch.no_grad()
def calibrate(tower: Any, batches: Iterable[Tensor]) -> Calibration:
    """Watch the exact tower at work on normalised pictures."""
    moments: dict[str, list[Tensor]] = {}

    def watch(name: str, linear: nn.Module) -> Any:
        def note(_: nn.Module, arguments: tuple[Tensor, ...]) -> None:
            rows = arguments[0].double()
            moments.setdefault(name, []).append(torch.stack([rows, rows**2], 1).mean(2))

        return linear.register_forward_pre_hook(note)

    hooks = [
        watch(f"{number}.{name}", parts[0])
        for number, layer in enumerate(tower.encoder.layers)
        for name, parts in _linears(layer).items()
    ]
    for batch in batches:
        tower(batch)
    for hook in hooks:
        hook.remove()
    means = {name: torch.cat(each).mean(0) for name, each in moments.items()}
    return {
        name: torch.stack([mean, (square - mean**2).clamp(min=0).sqrt()]).half()
        for name, (mean, square) in means.items()
    }


def _linears(layer: Any) -> dict[str, list[Any]]:
    """Those that read the same input become one."""
    attention = layer.self_attn
    return {
        "qkv": [attention.q_proj, attention.k_proj, attention.v_proj],
        "merge": [attention.out_proj],
        "widen": [layer.mlp.fc1],
        "narrow": [layer.mlp.fc2],
    }


def _quickest(parts: list[Any], measured: Tensor) -> Product:
    weight = torch.cat([each.weight for each in parts]).float()
    bias = torch.cat([each.bias for each in parts]).float()
    mean, spread = measured.float()
    if spread.max() > MOST_SPREAD * spread.median():
        return partial(functional.linear, weight=weight, bias=bias)
    return Linear(weight, bias, mean, spread)


def to_bytes(weight: Tensor) -> tuple[Tensor, Tensor]:
    """And each row's scale. Bounding pairs keeps more of the weights than 7 bits would."""
    pairs = weight[:, ::2] + weight[:, 1::2]
    most = torch.maximum(weight.abs().amax(1), pairs.abs_().amax(1))
    # Rounding may add a half to each of a pair.
    scales = most.clamp(min=1e-20) / (onednn.MOST_OF_A_PAIR - 1)
    return (weight / scales[:, None]).round_().char(), scales


class Linear:
    def __init__(self, weight: Tensor, bias: Tensor, mean: Tensor, spread: Tensor) -> None:
        reach = weight.square().mean(0).sqrt()
        spread, reach = (each.clamp(min=LEAST_SPREAD * each.median()) for each in (spread, reach))
        self._gain = (reach / spread).sqrt()
        self._offset = -mean * self._gain
        # The mean goes through the exact weights, so their rounding adds no constant error.
        self._bias = bias + weight @ mean
        rounded, scales = to_bytes(weight / self._gain)
        self._matrix = onednn.ByteMatrix(rounded, scales)
        self._sums = rounded.float().sum(1) * scales

    def __call__(self, inputs: Tensor) -> Tensor:
        """`inputs` is overwritten."""
        even = torch.addcmul(self._offset, inputs, self._gain, out=inputs)
        least = even.amin(-1, keepdim=True)
        step = (even.amax(-1, keepdim=True) - least).clamp_(min=1e-6) / 255
        # Half a step makes the cast round. Torch's cast straight to bytes is not vectorised.
        levels = even.sub_(least - step / 2).mul_(1 / step).short().byte()
        outputs = self._matrix(levels)
        return torch.addcmul(self._bias, outputs, step, out=outputs).addcmul_(least, self._sums)


class Layer(nn.Module):
    def __init__(
        self, exact: Any, qkv: Product, merge: Product, widen: Product, narrow: Product
    ) -> None:
        super().__init__()
        self.norm1, self.norm2 = exact.layer_norm1, exact.layer_norm2
        self._heads = exact.self_attn.heads
        self._qkv, self._merge, self._widen, self._narrow = qkv, merge, widen, narrow

    def forward(self, tokens: Tensor) -> Tensor:
        projected = self._qkv(self.norm1(tokens)).unflatten(-1, (3, self._heads, -1))
        mixed = functional.scaled_dot_product_attention(*projected.permute(2, 0, 3, 1, 4))
        tokens = self._merge(mixed.transpose(1, 2).flatten(2)).add_(tokens)
        # SigLIP's own GELU, by tanh, is within 0.0005 of this one and takes four times as long.
        return self._narrow(functional.gelu(self._widen(self.norm2(tokens)))).add_(tokens)
