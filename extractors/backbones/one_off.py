"""SigLIP's text tower in NumPy, for a process that asks little: torch's import takes far longer.

The weights are used where they lie in the publisher's file. The vectors are those of
`siglip.SentenceEncoder` in full precision.
"""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shotseek.extractors.backbones.shapes import Shape, shard_names
from shotseek.extractors.backbones.tokens import Pieces

_TYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


class _Tensors:
    """Safetensors files, whose own reader would copy each tensor."""

    def __init__(self, weights: Path) -> None:
        self._entries: dict[str, tuple[dict[str, Any], NDArray]] = {}
        for shard in shard_names(weights.parent):
            file = np.asarray(np.memmap(weights.with_name(shard), np.uint8, "r"))
            end = 8 + int.from_bytes(file[:8].tobytes(), "little")
            header, data = json.loads(file[8:end].tobytes()), file[end:]
            self._entries |= {name: (entry, data) for name, entry in header.items()}

    def get(self, name: str, rows: NDArray | slice = slice(None)) -> NDArray[np.float32]:
        entry, data = self._entries[f"text_model.{name}"]
        stored = data[slice(*entry["data_offsets"])].view(_TYPES[entry["dtype"]])
        values = stored.reshape(entry["shape"])[rows]
        if entry["dtype"] == "BF16":  # the upper half of a float32
            return (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32, copy=False)


class OneOffEncoder:
    """Sentences -> unit vectors. A token is a column, which makes the products quicker."""

    def __init__(self, weights: Path, pieces: Pieces) -> None:
        self._shape, self._tensors = Shape.read(weights, "text"), _Tensors(weights)
        self._pieces = pieces

    def __call__(self, sentences: Sequence[str]) -> NDArray[np.float32]:
        return np.stack([self._encode(ids) for ids in self._pieces.ids(sentences)])

    def _encode(self, ids: NDArray) -> NDArray[np.float32]:
        words = self._tensors.get("embeddings.token_embedding.weight", ids)
        tokens = (words + self._tensors.get("embeddings.position_embedding.weight")).T.copy()
        *layers, last = (f"encoder.layers.{n}" for n in range(self._shape.num_hidden_layers))
        for layer in layers:
            tokens = self._layer(layer, tokens, slice(None))
        # Only the last token is read, so the last layer leaves the others alone.
        token = self._layer(last, tokens, slice(-1, None))
        vector = self._linear("head", self._norm("final_layer_norm", token))[:, 0]
        return vector / np.linalg.norm(vector)

    def _layer(self, name: str, tokens: NDArray, wanted: slice) -> NDArray:
        normed = self._norm(f"{name}.layer_norm1", tokens)
        tokens = tokens[:, wanted] + self._attend(f"{name}.self_attn", normed[:, wanted], normed)
        hidden = self._linear(f"{name}.mlp.fc1", self._norm(f"{name}.layer_norm2", tokens))
        return tokens + self._linear(f"{name}.mlp.fc2", _gelu(hidden))

    def _attend(self, name: str, asking: NDArray, tokens: NDArray) -> NDArray:
        heads = self._shape.num_attention_heads
        query, key, value = (
            self._linear(f"{name}.{part}_proj", each).reshape(heads, -1, each.shape[1])
            for part, each in zip("qkv", (asking, tokens, tokens), strict=True)
        )
        logits = key.mT @ query / math.sqrt(query.shape[1])
        shares = np.exp(logits - logits.max(1, keepdims=True))
        mixed = value @ shares / shares.sum(1, keepdims=True)
        return self._linear(f"{name}.out_proj", mixed.reshape(asking.shape))

    def _linear(self, name: str, tokens: NDArray) -> NDArray:
        weight, bias = self._parameters(name)
        return weight @ tokens + bias[:, None]

    def _norm(self, name: str, tokens: NDArray) -> NDArray:
        weight, bias = self._parameters(name)
        normed = (tokens - tokens.mean(0)) / np.sqrt(tokens.var(0) + self._shape.layer_norm_eps)
        return normed * weight[:, None] + bias[:, None]

    def _parameters(self, name: str) -> tuple[NDArray, NDArray]:
        return self._tensors.get(f"{name}.weight"), self._tensors.get(f"{name}.bias")


def _gelu(x: NDArray) -> NDArray:
    return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * x * (1 + 0.044715 * x * x)))
