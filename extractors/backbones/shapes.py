"""The size of SigLIP's towers and the files that hold them, as their publisher describes them."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from shotseek.extractors.backbones.catalogue import SIDE

SHARD_INDEX = "model.safetensors.index.json"


@dataclass(frozen=True)
class Shape:
    """A tower's size. `config.json` leaves out what equals these defaults."""

    hidden_size: int = 768
    intermediate_size: int = 3072
    num_hidden_layers: int = 12
    num_attention_heads: int = 12
    layer_norm_eps: float = 1e-6
    image_size: int = SIDE
    patch_size: int = 16
    vocab_size: int = 32000
    max_position_embeddings: int = 64  # the model was trained on text padded to this length
    projection_size: int | None = None  # of a sentence's vector, if that is not `hidden_size`

    @classmethod
    def of(cls, config: dict[str, Any], tower: str) -> "Shape":
        given = config.get(f"{tower}_config") or {}
        return cls(**{f.name: given[f.name] for f in fields(cls) if f.name in given})

    @classmethod
    def read(cls, beside: Path, tower: str) -> "Shape":
        return cls.of(json.loads(beside.with_name("config.json").read_bytes()), tower)


def shard_names(folder: Path) -> list[str]:
    """The largest models come in several files."""
    if not (index := folder / SHARD_INDEX).exists():
        return ["model.safetensors"]
    return sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
