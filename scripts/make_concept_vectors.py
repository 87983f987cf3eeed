"""Encode the built-in concepts with SigLIP 2's published weights, for the package to ship.

Run it after a change to the list, the prompt or the pinned weights:

    python scripts/make_concept_vectors.py
"""

import numpy as np
import torch
from safetensors.numpy import save

from shotseek.extractors.backbones.catalogue import BACKBONES
from shotseek.extractors.backbones.siglip import SentenceEncoder
from shotseek.extractors.backbones.weights import find_weights
from shotseek.extractors.runtime import Runtime
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.models.sentences import BACKBONE, Sentences
from shotseek.pipeline.models.zero_shot import SHIPPED, everyday_prompts, shipped_name
from shotseek.pipeline.store.features import backbone_column

if __name__ == "__main__":
    name = shipped_name(Sentences(backbone_column(BACKBONE, None), Machine()))
    # In full precision and past the user's cache, so that every machine makes the same vectors.
    exact = Runtime(torch.device("cpu"), torch.float32)
    encode = SentenceEncoder(find_weights(BACKBONES[BACKBONE], None), exact)
    SHIPPED.write_bytes(save({name: encode(everyday_prompts()).numpy().astype(np.float16)}))
