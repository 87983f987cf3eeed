"""oneDNN's fused kernels, which torch keeps for its compiler and does not promise to keep.

All of torch's private names that we use are here. Ask `has_floats` or `has_bytes` first: each
tries its kernels once on a tiny input, and says no if one is gone or gives another answer.
"""

import logging
import platform
from collections.abc import Callable, Iterator
from functools import cache
from typing import Literal, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

Gelu = Literal["none", "tanh"] | None  # the approximation of a GELU, as torch names it
Answers = Iterator[tuple[Tensor, Tensor]]  # what a kernel gave, and what is right

# Without VNNI, the products of two neighbouring weights are added in 16 bits, which hold 255 x 128.
MOST_OF_A_PAIR = 128

floats, integers = torch.ops.mkldnn, torch.ops.onednn


class Steps(NamedTuple):
    padding: list[int]
    stride: list[int]
    dilation: list[int]
    groups: int


def pack_conv(weight: Tensor, steps: Steps, inputs: Tensor) -> Tensor:
    """The best order for the weights depends on the size of the input."""
    return floats._reorder_convolution_weight(weight, *steps, inputs.shape)


def conv(
    inputs: Tensor,
    packed: Tensor,
    bias: Tensor | None,
    steps: Steps,
    relu: bool,
    shortcut: Tensor | None,
) -> Tensor:
    operands, activation = (inputs, packed, bias, *steps), "relu" if relu else None
    if shortcut is None:
        return floats._convolution_pointwise(*operands, activation or "none", [], "")
    return floats._convolution_pointwise_.binary(
        shortcut, *operands, "add", 1.0, activation, [], ""
    )


def pack_linear(weight: Tensor, inputs: Tensor) -> Tensor:
    return floats._reorder_linear_weight(weight, inputs[..., 0].numel())


def linear(
    inputs: Tensor, packed: Tensor, bias: Tensor | None, gelu: Gelu, shortcut: Tensor | None
) -> Tensor:
    if shortcut is not None:
        return floats._linear_pointwise.binary(inputs, shortcut, packed, bias, "add")
    return floats._linear_pointwise(inputs, packed, bias, "gelu" if gelu else "none", [], gelu)


class ByteMatrix:
    """Signed bytes, with a scale for each row. No two neighbours add up past MOST_OF_A_PAIR."""

    def __init__(self, weight: Tensor, scales: Tensor) -> None:
        self._packed = integers.qlinear_prepack(weight, None)
        self._scales, self._zeros = scales, torch.zeros(len(scales), dtype=torch.long)

    def __call__(self, inputs: Tensor) -> Tensor:
        """A linear layer from unsigned bytes to float32."""
        weight = self._packed, self._scales, self._zeros
        return integers.qlinear_pointwise(
            inputs, 1.0, 0, *weight, None, 1.0, 0, torch.float32, "none", [], ""
        )


@cache
def has_floats(dtype: torch.dtype) -> bool:
    return dtype in (torch.float32, torch.bfloat16) and _are_right(
        lambda: _float_answers(dtype), max(1e-4, 4 * torch.finfo(dtype).eps), str(dtype)
    )


@cache
def has_bytes() -> bool:
    return _are_right(_byte_answers, 0, "8 bits")


def _are_right(answers: Callable[[], Answers], tolerance: float, precision: str) -> bool:
    if platform.machine() != "x86_64" or not torch.backends.mkldnn.is_available():
        return False
    try:
        if all(
            given.shape == right.shape and (given - right).abs().max() <= tolerance * right.max()
            for given, right in answers()
        ):
            return True
        fault = "a wrong answer"
    except (AttributeError, RuntimeError, TypeError) as error:
        fault = type(error).__name__
    logging.getLogger("shotseek").warning(
        "The quick kernels of torch %s do not work here in %s (%s), so slower ones are used.",
        torch.__version__,
        precision.removeprefix("torch."),
        fault,
    )
    return False


def _float_answers(dtype: torch.dtype) -> Answers:
    seeded = torch.Generator().manual_seed(0)

    def values(*shape: int) -> Tensor:
        """Quarters, which every precision holds."""
        return torch.randint(-4, 5, shape, generator=seeded) / 4

    inputs, weight, bias, shortcut = values(2, 3, 8), values(4, 8), values(4), values(2, 3, 4)
    plain = functional.linear(inputs, weight, bias)
    operands = inputs.to(dtype), pack_linear(weight.to(dtype), inputs), bias.to(dtype)
    yield linear(*operands, None, None), plain
    yield linear(*operands, "none", None), functional.gelu(plain)
    yield linear(*operands, "tanh", None), functional.gelu(plain, approximate="tanh")
    yield linear(*operands, None, shortcut.to(dtype)), plain + shortcut

    for axes, convolve in ((2, functional.conv2d), (3, functional.conv3d)):
        inputs = values(1, *[5] * axes, 4).movedim(-1, 1)
        weight = values(4, *[3] * axes, 2).movedim(-1, 1)
        steps = Steps(padding=[1] * axes, stride=[2] * axes, dilation=[1] * axes, groups=2)
        plain = convolve(inputs, weight, bias, **steps._asdict())
        shortcut = values(1, *[3] * axes, 4).movedim(-1, 1)
        operands = inputs.to(dtype), pack_conv(weight.to(dtype), steps, inputs), bias.to(dtype)
        yield conv(*operands, steps, False, None), plain
        yield conv(*operands, steps, True, None), plain.relu()
        yield conv(*operands, steps, True, shortcut.to(dtype, copy=True)), (plain + shortcut).relu()


def _byte_answers() -> Answers:
    """The largest values that are allowed: a kernel that paired other weights would overflow."""
    seeded = torch.Generator().manual_seed(0)
    first = torch.randint(1, MOST_OF_A_PAIR, (64, 32), generator=seeded)
    weight = torch.stack([first, MOST_OF_A_PAIR - first], -1).flatten(1)
    weight[::2] *= -1
    inputs = torch.randint(240, 256, (32, 64), generator=seeded)
    scales = 2.0 ** torch.randint(-3, 0, (64,), generator=seeded)
    yield ByteMatrix(weight.char(), scales)(inputs.byte()), inputs @ weight.T * scales
