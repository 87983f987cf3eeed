"""The size of SigLIP's towers, from the publisher's `config.json`."""

import json
from dataclasses import dataclass, fields
from pathlib import Path

TEXT_TOKENS = 64  # the model was trained on text padded to this length


@dataclass(frozen=True)
class Shape:
    """A tower's size. `config.json` leaves out what equals these defaults."""

    hidden_size: int = 768
    intermediate_size: int = 3072
    num_hidden_layers: int = 12
    num_attention_heads: int = 12
    layer_norm_eps: float = 1e-6
    image_size: int = 224
    patch_size: int = 16
    vocab_size: int = 32000

    @classmethod
    def read(cls, weights: Path, tower: str) -> "Shape":
        config = json.loads(weights.with_name("config.json").read_bytes())[f"{tower}_config"]
        return cls(**{f.name: config[f.name] for f in fields(cls) if f.name in config})
