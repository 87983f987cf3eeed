"""The two towers of any model that the open_clip library builds."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import open_clip
import torch
from timm.utils import reparameterize_model
from torch import Tensor, nn
from torch.nn import functional

from shotseek.extractors.backbones.catalogue import Backbone
from shotseek.extractors.runtime import Runtime


def _whole_model(weights: Path) -> Any:
    """Of all the files in a folder, open_clip takes the one of this name first."""
    weights.stat()  # with none, it would take a pickle that lies there
    return open_clip.create_model(f"local-dir:{weights.parent}", require_pretrained=True).eval()


class PictureTower(nn.Module):
    """The class is its own loader."""

    def __init__(self, backbone: Backbone, weights: Path) -> None:
        super().__init__()
        # MobileCLIP is published with the branches of its training, which this folds into one.
        self.visual = reparameterize_model(_whole_model(weights).visual, inplace=True)

    def forward(self, pictures: Tensor) -> Tensor:
        features = self.visual(pictures)
        return features[0] if isinstance(features, tuple) else features  # CoCa adds its tokens


class SentenceEncoder:
    """Sentences -> unit vectors, in full precision on any device."""

    BATCH = 16

    def __init__(self, weights: Path, runtime: Runtime) -> None:
        self._tokenizer = open_clip.get_tokenizer(f"local-dir:{weights.parent}")
        model = _whole_model(weights)
        del model.visual
        with runtime.turn():
            self._model, self._runtime = model.to(runtime.device), runtime

    @torch.inference_mode()
    def __call__(self, sentences: Sequence[str]) -> Tensor:
        batches, runtime = self._tokenizer(list(sentences)).split(self.BATCH), self._runtime
        with runtime.turn():
            vectors = torch.cat([self._model.encode_text(b.to(runtime.device)) for b in batches])
            return functional.normalize(vectors).cpu()
