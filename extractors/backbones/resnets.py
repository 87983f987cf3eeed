"""timm's ResNets and pytorchvideo's SlowFast, rebuilt on fused convolutions."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from shotseek.extractors.backbones.kernels import Conv

SLOW_FRAMES = 8


def _folded(conv: Any, norm: Any, relu: bool = True) -> Conv:
    """Saves a pass over memory a layer, and the norm's statistics never meet half precision."""
    return Conv(fuse_conv_bn_eval(conv, norm), relu)


class Block(nn.Module):
    """Convolutions in a row, with the input added to the last."""

    def __init__(self, layers: list[tuple[Any, Any]], projection: tuple[Any, Any] | None) -> None:
        super().__init__()
        self.first = nn.Sequential(*(_folded(*layer) for layer in layers[:-1]))
        self.last = _folded(*layers[-1])
        self.shortcut = _folded(*projection, relu=False) if projection else nn.Identity()

    def forward(self, inputs: Tensor) -> Tensor:
        return self.last(self.first(inputs), self.shortcut(inputs))


def resnet(network: Any) -> nn.Module:
    """The classic kind, with no attention and no pooling inside its blocks."""
    blocks = [
        Block(
            [(block.conv1, block.bn1), (block.conv2, block.bn2), (block.conv3, block.bn3)],
            block.downsample and tuple(block.downsample),
        )
        for stage in (network.layer1, network.layer2, network.layer3, network.layer4)
        for block in stage
    ]
    stem = _folded(network.conv1, network.bn1)
    return nn.Sequential(stem, network.maxpool, *blocks, network.global_pool)


class Stem(nn.Module):
    """A pathway's first layers, as a convolution in two dimensions over stacked frames.

    The fast stem has 3 channels in and 8 out, which leaves vector units mostly idle. Making
    `together` frames at once, each from its own slice of the stack, fills them.
    """

    def __init__(self, stem: Any, together: int) -> None:
        super().__init__()
        conv = fuse_conv_bn_eval(stem.conv, stem.norm)
        outputs, inputs, reach, *size = conv.weight.shape
        self._together, self._stacked, self._margin = together, together + reach - 1, reach // 2
        flat = nn.Conv2d(self._stacked * inputs, together * outputs, size[0], 2, conv.padding[1])
        slices = flat.weight.data.zero_().view(together, outputs, self._stacked, inputs, *size)
        for frame in range(together):
            slices[frame, :, frame : frame + reach] = conv.weight.transpose(1, 2)
        flat.bias = nn.Parameter(conv.bias.repeat(together))
        self.conv, self.pool = Conv(flat), nn.MaxPool2d(3, 2, 1)

    def forward(self, clips: Tensor) -> Tensor:
        """`clips` is batch x time x height x width x RGB; the result has channels after batch."""
        padded = nn.functional.pad(clips, (0, 0) * 3 + (self._margin,) * 2)
        stacks = padded.unfold(1, self._stacked, self._together).mT.flatten(-2).flatten(0, 1)
        made = self.pool(self.conv(stacks.movedim(-1, 1))).movedim(1, -1)
        frames = made.unflatten(-1, (self._together, -1)).movedim(-2, 1).flatten(0, 1)
        return frames.unflatten(0, (len(clips), -1)).movedim(-1, 1)


def _stage(stage: Any) -> nn.Module:
    blocks = [
        Block(
            [(getattr(b.branch2, f"conv_{n}"), getattr(b.branch2, f"norm_{n}")) for n in "abc"],
            b.branch1_conv and (b.branch1_conv, b.branch1_norm),
        )
        for b in stage.res_blocks
    ]
    return nn.Sequential(*blocks)


class SlowFastTrunk(nn.Module):
    """SlowFast up to its pooling: both pathways, averaged over space and time."""

    def __init__(self, stages: list[Any]) -> None:
        super().__init__()
        slow, fast = zip(*(stage.multipathway_blocks for stage in stages), strict=True)
        self.slow_stem, self.fast_stem = Stem(slow[0], together=1), Stem(fast[0], together=4)
        self.slow, self.fast = (nn.ModuleList(map(_stage, each[1:])) for each in (slow, fast))
        bridges = (stage.multipathway_fusion for stage in stages[:-1])
        self.bridges = nn.ModuleList(_folded(b.conv_fast_to_slow, b.norm) for b in bridges)

    def forward(self, clips: Tensor) -> Tensor:
        clips = clips.movedim(1, -1)
        # The frames that the slow pathway was trained on.
        picked = torch.linspace(0, clips.shape[1] - 1, SLOW_FRAMES, device=clips.device).long()
        slow, fast = self.slow_stem(clips.index_select(1, picked)), self.fast_stem(clips)
        for bridge, slow_stage, fast_stage in zip(self.bridges, self.slow, self.fast, strict=True):
            slow, fast = slow_stage(torch.cat([slow, bridge(fast)], dim=1)), fast_stage(fast)
        return torch.cat([pathway.float().mean((2, 3, 4)) for pathway in (slow, fast)], dim=1)
