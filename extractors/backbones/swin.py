"""timm's Swin, with blocks that move their tokens once each way and fuse the rest."""

from typing import Any

import torch
from torch import Tensor, nn

from shotseek.extractors.backbones.kernels import Linear, attend, padded_bias


class Block(nn.Module):
    order: Tensor
    back: Tensor
    bias: Tensor

    def __init__(self, block: Any) -> None:
        super().__init__()
        attention, (side, _), (window, _) = block.attn, block.input_resolution, block.window_size
        self.norm1, self.norm2, self._heads = block.norm1, block.norm2, attention.num_heads
        self.qkv, self.merge = Linear(attention.qkv), Linear(attention.proj)
        self.widen, self.narrow = Linear(block.mlp.fc1, gelu="none"), Linear(block.mlp.fc2)
        self._tokens = window * window

        # Shifting and cutting into windows only reorder the tokens.
        grid = torch.arange(side * side).view(side, side)
        grid = grid.roll([-shift for shift in block.shift_size], (0, 1))
        order = grid.view(side // window, window, side // window, window).transpose(1, 2).flatten()
        self.register_buffer("order", order)
        self.register_buffer("back", order.argsort())
        bias = attention.relative_position_bias_table[attention.relative_position_index]
        bias = bias.permute(2, 0, 1)[None]
        bias = bias if block.attn_mask is None else bias + block.attn_mask[:, None]
        self.register_buffer("bias", padded_bias(bias).contiguous())

    def forward(self, grid: Tensor) -> Tensor:
        tokens = grid.flatten(1, 2)
        windows = self.qkv(self.norm1(tokens).index_select(1, self.order))
        query, key, value = (
            windows.view(-1, self._tokens, 3, self._heads, tokens.shape[2] // self._heads)
            .permute(2, 0, 3, 1, 4)
            .unbind()
        )
        mixed = attend(query, key, value, self.bias)
        mixed = mixed.transpose(1, 2).reshape(tokens.shape).index_select(1, self.back)
        tokens = self.merge(mixed, tokens)
        return self.narrow(self.widen(self.norm2(tokens)), tokens).view(grid.shape)


def swin(network: Any) -> nn.Module:
    for stage in network.layers:
        stage.blocks = nn.Sequential(*map(Block, stage.blocks))
    network.reset_classifier(0)
    return network
