"""Encode the built-in concepts and sentences with published weights, for the package to ship.

Run it after a change to either list, the prompt or the pinned weights:

    python scripts/make_concept_vectors.py siglip2 siglip2-large
"""

import sys

import torch
from safetensors.numpy import load_file, save

from shotseek.extractors.backbones.catalogue import BACKBONES
from shotseek.extractors.backbones.siglip import SentenceEncoder
from shotseek.extractors.backbones.weights import find_weights
from shotseek.extractors.runtime import Runtime
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.models.sentences import Sentences
from shotseek.pipeline.models.zero_shot import SHIPPED, built_in_texts, shipped_name
from shotseek.pipeline.store.features import backbone_column

if __name__ == "__main__":
    # In full precision and past the user's cache, so that every machine makes the same vectors.
    exact = Runtime(torch.device("cpu"), torch.float32)
    for encoder in sys.argv[1:]:
        sentences = Sentences(backbone_column(encoder, None), Machine())
        path = SHIPPED / f"{encoder}.safetensors"
        earlier, vectors = load_file(path) if path.exists() else {}, {}
        encode = SentenceEncoder(find_weights(BACKBONES[encoder], None), exact)
        for texts in built_in_texts().values():
            name = shipped_name(sentences, texts)
            vectors[name] = earlier[name] if name in earlier else encode(texts).half().numpy()
        path.write_bytes(save(vectors))
