"""SigLIP's two towers, read from the publisher's files.

Each loads alone, so a search never reads the vision weights, and neither needs `transformers`,
whose import takes longer than a query. Attributes are named as in the checkpoint.
"""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional

from shotseek.extractors.backbones.kernels import Linear, attend
from shotseek.extractors.backbones.shapes import Shape, shard_names
from shotseek.extractors.runtime import Runtime, prepare


def _norm(shape: Shape) -> nn.LayerNorm:
    return nn.LayerNorm(shape.hidden_size, shape.layer_norm_eps)


class Attention(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads = shape.num_attention_heads
        self.q_proj, self.k_proj, self.v_proj, self.out_proj = (
            Linear(nn.Linear(shape.hidden_size, shape.hidden_size)) for _ in range(4)
        )

    def forward(self, asking: Tensor, tokens: Tensor, shortcut: Tensor) -> Tensor:
        query, key, value = (
            projected.unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for projected in (self.q_proj(asking), self.k_proj(tokens), self.v_proj(tokens))
        )
        return self.out_proj(attend(query, key, value).transpose(1, 2).flatten(2), shortcut)


class MLP(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.fc1 = Linear(nn.Linear(shape.hidden_size, shape.intermediate_size), gelu="tanh")
        self.fc2 = Linear(nn.Linear(shape.intermediate_size, shape.hidden_size))

    def forward(self, tokens: Tensor, shortcut: Tensor) -> Tensor:
        return self.fc2(self.fc1(tokens), shortcut)


class Layer(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.layer_norm1, self.layer_norm2 = _norm(shape), _norm(shape)
        self.self_attn = Attention(shape)
        self.mlp = MLP(shape)

    def forward(self, tokens: Tensor, wanted: slice = slice(None)) -> Tensor:
        normed = self.layer_norm1(tokens)
        tokens = self.self_attn(normed[:, wanted], normed, tokens[:, wanted])
        return self.mlp(self.layer_norm2(tokens), tokens)


class Encoder(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.layers = nn.Sequential(*(Layer(shape) for _ in range(shape.num_hidden_layers)))


class PoolingHead(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.probe = nn.Parameter(torch.empty(1, 1, shape.hidden_size))
        self.attention = nn.MultiheadAttention(
            shape.hidden_size, shape.num_attention_heads, batch_first=True
        )
        self.layernorm = _norm(shape)
        self.mlp = MLP(shape)

    def forward(self, tokens: Tensor) -> Tensor:
        """With one query, its key and value projections need not be applied to every token."""
        attention = self.attention
        heads = 3, attention.num_heads, attention.head_dim
        to_query, to_key, to_value = attention.in_proj_weight.unflatten(0, heads)
        query_bias, _, value_bias = attention.in_proj_bias.view(heads)  # softmax ignores the key's
        query = (to_query @ self.probe.flatten() + query_bias) / attention.head_dim**0.5
        shares = (tokens @ torch.einsum("hd,hdw->wh", query, to_key)).softmax(1)
        values = torch.einsum("bhw,hdw->bhd", shares.mT @ tokens, to_value) + value_bias
        pooled = attention.out_proj(values.flatten(1))
        return self.mlp(self.layernorm(pooled), pooled)


class VisionTower(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width, patch = shape.hidden_size, shape.patch_size
        self.embeddings = nn.Module()
        self.embeddings.patch_embedding = nn.Conv2d(3, width, patch, patch)
        self.embeddings.position_embedding = _table((shape.image_size // patch) ** 2, width)
        self.encoder = Encoder(shape)
        self.post_layernorm = _norm(shape)
        self.head = PoolingHead(shape)

    def forward(self, pictures: Tensor) -> Tensor:
        patches = self.get_submodule("embeddings.patch_embedding")(pictures)
        positions = self.get_parameter("embeddings.position_embedding.weight")
        tokens = patches.flatten(2).transpose(1, 2) + positions
        return self.head(self.post_layernorm(self.encoder.layers(tokens)))


class TextTower(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width = shape.hidden_size
        self.embeddings = nn.Module()
        self.embeddings.token_embedding = _table(shape.vocab_size, width)
        self.embeddings.position_embedding = _table(shape.max_position_embeddings, width)
        self.encoder = Encoder(shape)
        self.final_layer_norm = _norm(shape)
        self.head = nn.Linear(width, shape.projection_size or width)

    def take_token_table(self) -> Tensor:
        """It is most of the tower. Left in its file, only the rows that are looked up are read."""
        table = self.get_parameter("embeddings.token_embedding.weight").detach()
        del self.embeddings.token_embedding
        return table

    def forward(self, words: Tensor) -> Tensor:
        """From rows of the token table."""
        tokens = words + self.get_parameter("embeddings.position_embedding.weight")
        *layers, last = self.encoder.layers
        for layer in layers:
            tokens = layer(tokens)
        # Only the last token is read, so the last layer leaves the others alone.
        return self.head(self.final_layer_norm(last(tokens, slice(-1, None))[:, 0]))


def _table(rows: int, width: int) -> nn.Embedding:
    # Skips the random fill, which on the meta device imports torch's compiler.
    return nn.Embedding.from_pretrained(torch.empty(rows, width))


def load_tower(weights: Path, tower: str) -> nn.Module:
    """The `vision` or the `text` tower."""
    with torch.device("meta"):
        network = (VisionTower if tower == "vision" else TextTower)(Shape.read(weights, tower))
    state: dict[str, Tensor] = {}
    wanted = {f"{tower}_model.{name}": name for name in network.state_dict()}
    for shard in shard_names(weights.parent):
        with safe_open(weights.with_name(shard), framework="pt") as file:
            state |= {wanted[key]: file.get_tensor(key) for key in wanted.keys() & file.keys()}
    network.load_state_dict(state, assign=True)
    return network


class SentenceEncoder:
    """Sentences -> unit vectors in the space of SigLIP's picture features."""

    BATCH = 16

    def __init__(self, weights: Path, runtime: Runtime) -> None:
        from shotseek.extractors.backbones.tokens import whole_tokenizer

        self._tokenizer = whole_tokenizer(weights.with_name("tokenizer.json"))
        tower = load_tower(weights, "text")
        assert isinstance(tower, TextTower)
        self._table = tower.take_token_table()
        with runtime.turn():
            self._tower, self._runtime = prepare(tower, runtime), runtime

    @torch.inference_mode()
    def __call__(self, sentences: Sequence[str]) -> Tensor:
        encoded = self._tokenizer.encode_batch([sentence.lower() for sentence in sentences])
        ids, runtime = torch.tensor([each.ids for each in encoded]), self._runtime
        batches = (self._table[batch] for batch in ids.split(self.BATCH))
        with runtime.turn():
            vectors = torch.cat([self._tower(b.to(runtime.device, runtime.dtype)) for b in batches])
            return functional.normalize(vectors.float()).cpu()
