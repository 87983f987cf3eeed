"""Seeded weights in the publishers' files, with a SigLIP of one layer and a few words."""

import torch

from benchmarks import seeded

SIGLIP_WORDS = "<pad> <eos> <unk> a photo of red green blue yellow dog cat car beach sky".split()  # noqa: SIM905


def publishers_network(name, seed=0):
    torch.manual_seed(seed)
    small = {"num_hidden_layers": 1, "intermediate_size": 64}
    text = small | {"vocab_size": len(SIGLIP_WORDS), "bos_token_id": None, "eos_token_id": 1}
    return seeded.publishers_network(name, text_config=text, vision_config=small)


def write_weights(root, name, seed=0):
    path = seeded.save_network(publishers_network(name, seed), root, name)
    if name == "siglip2":
        seeded.write_tokenizer(path.with_name("tokenizer.json"), SIGLIP_WORDS)
    return path
