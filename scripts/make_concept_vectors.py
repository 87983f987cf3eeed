"""Encode the built-in concepts with SigLIP 2's published weights, for the package to ship.

Run it after a change to the list, the prompt or the pinned weights:

    python scripts/make_concept_vectors.py
"""

import numpy as np
import torch
from safetensors.numpy import save

from extractors.backbones.catalogue import BACKBONES
from extractors.backbones.siglip import SentenceEncoder
from extractors.backbones.weights import find_weights
from extractors.runtime import Runtime
from pipeline.features import backbone_column
from pipeline.machine import Machine
from pipeline.models.sentences import BACKBONE, Sentences
from pipeline.models.zero_shot import SHIPPED, everyday_prompts, shipped_name

if __name__ == "__main__":
    name = shipped_name(Sentences(backbone_column(BACKBONE, None), Machine()))
    # In full precision and past the user's cache, so that every machine makes the same vectors.
    exact = Runtime(torch.device("cpu"), torch.float32)
    encode = SentenceEncoder(find_weights(BACKBONES[BACKBONE], None), exact)
    SHIPPED.write_bytes(save({name: encode(everyday_prompts()).numpy().astype(np.float16)}))
