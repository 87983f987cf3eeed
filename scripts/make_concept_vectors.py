"""Encode the built-in concepts with published weights, for the package to ship.

Run it after a change to the list, the prompt or the pinned weights:

    python scripts/make_concept_vectors.py siglip2 siglip2-large
"""

import sys

import numpy as np
import torch
from safetensors.numpy import save

from shotseek.extractors.backbones.catalogue import BACKBONES
from shotseek.extractors.backbones.siglip import SentenceEncoder
from shotseek.extractors.backbones.weights import find_weights
from shotseek.extractors.runtime import Runtime
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.models.sentences import Sentences
from shotseek.pipeline.models.zero_shot import SHIPPED, everyday_prompts, shipped_name
from shotseek.pipeline.store.features import backbone_column

if __name__ == "__main__":
    # In full precision and past the user's cache, so that every machine makes the same vectors.
    exact = Runtime(torch.device("cpu"), torch.float32)
    for encoder in sys.argv[1:]:
        name = shipped_name(Sentences(backbone_column(encoder, None), Machine()))
        encode = SentenceEncoder(find_weights(BACKBONES[encoder], None), exact)
        vectors = encode(everyday_prompts()).numpy().astype(np.float16)
        (SHIPPED / f"{encoder}.safetensors").write_bytes(save({name: vectors}))
