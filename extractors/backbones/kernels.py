"""Convolutions and linear layers that add a shortcut and activate in the same kernel.

These are the operators that torch.compile would choose, without its compiler or its minutes of
start-up. Each has a plain form for the processors and precisions that lack it.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from shotseek.extractors.backbones import onednn

VECTOR = 16  # values


def _on_onednn(inputs: Tensor) -> bool:
    return inputs.is_cpu and onednn.has_floats(inputs.dtype)


def padded_bias(bias: Tensor) -> Tensor:
    """For `attend`. A CPU's softmax and a GPU's fused attention both want rows of whole vectors."""
    return functional.pad(bias, (0, -bias.shape[-1] % VECTOR), value=-math.inf)


def attend(query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None = None) -> Tensor:
    """Each is batch x heads x tokens x width. The bias repeats along the batch."""
    tokens = key.shape[2]
    if not (_on_onednn(query) and query.dtype == torch.bfloat16):
        if bias is not None:
            if len(bias) > 1:  # a single one broadcasts
                bias = bias.repeat(len(key) // len(bias), 1, 1, 1)
            bias = bias[..., :tokens]
        return functional.scaled_dot_product_attention(query, key, value, bias)
    # Torch's fused kernel would do these products in fp32, at half the speed.
    spare = 0 if bias is None else bias.shape[-1] - tokens
    key, value = (functional.pad(each, (0, 0, 0, spare)).contiguous() for each in (key, value))
    scores = (query * query.shape[-1] ** -0.5) @ key.mT
    if bias is not None:
        scores.view(-1, *bias.shape).add_(bias)
    return scores.softmax(-1) @ value


class Conv(nn.Module):
    """A convolution in two or three dimensions, with a ReLU unless told otherwise."""

    weight: Tensor

    def __init__(self, conv: nn.Conv2d | nn.Conv3d, relu: bool = True) -> None:
        super().__init__()
        layout = torch.channels_last if conv.weight.ndim == 4 else torch.channels_last_3d
        self.register_buffer("weight", conv.weight.detach().to(memory_format=layout))
        self.bias, self._groups, self._relu = conv.bias, conv.groups, relu
        self._stride, self._padding, self._dilation = (
            [int(step) for step in each] for each in (conv.stride, conv.padding, conv.dilation)
        )

    def forward(self, inputs: Tensor, shortcut: Tensor | None = None) -> Tensor:
        """`shortcut` is added before the ReLU, and may be overwritten."""
        if _on_onednn(inputs):
            return self._by_onednn(inputs, shortcut)
        weight, bias, groups = self.weight, self.bias, self._groups
        steps = self._stride, self._padding, self._dilation
        if inputs.is_cuda and self._relu:
            if shortcut is None:
                return torch.cudnn_convolution_relu(inputs, weight, bias, *steps, groups)
            return torch.cudnn_convolution_add_relu(
                inputs, weight, shortcut, 1, bias, *steps, groups
            )
        plain = functional.conv2d if weight.ndim == 4 else functional.conv3d
        outputs = plain(inputs, weight, bias, *steps, groups)
        outputs = outputs if shortcut is None else outputs.add_(shortcut)
        return outputs.relu_() if self._relu else outputs

    def _by_onednn(self, inputs: Tensor, shortcut: Tensor | None) -> Tensor:
        steps = onednn.Steps(self._padding, self._stride, self._dilation, self._groups)
        if not (weight := self.weight).is_mkldnn:
            self.weight = onednn.pack_conv(weight, steps, inputs)
        return onednn.conv(inputs, self.weight, self.bias, steps, self._relu, shortcut)


class Linear(nn.Module):
    """`gelu` names the approximation of a GELU that follows, as torch does."""

    weight: Tensor

    def __init__(self, linear: nn.Linear, gelu: onednn.Gelu = None) -> None:
        super().__init__()
        self.register_buffer("weight", linear.weight.detach())
        self.bias, self._gelu = linear.bias, gelu

    def forward(self, inputs: Tensor, shortcut: Tensor | None = None) -> Tensor:
        if not _on_onednn(inputs):
            outputs = functional.linear(inputs, self.weight, self.bias)
            outputs = functional.gelu(outputs, approximate=self._gelu) if self._gelu else outputs
            return outputs if shortcut is None else outputs.add_(shortcut)
        if not (weight := self.weight).is_mkldnn:
            self.weight = onednn.pack_linear(weight, inputs)
        return onednn.linear(inputs, self.weight, self.bias, self._gelu, shortcut)
