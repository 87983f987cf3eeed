"""Tiny seeded encoders in folders, as transformers and open_clip save them."""

import json

import torch
from safetensors.torch import save_file

from benchmarks import seeded
from tests.support.weights import SIGLIP_WORDS

TINY_CLIP = {
    "embed_dim": 24,
    "vision_cfg": {"image_size": 48, "patch_size": 16, "width": 32, "head_width": 16, "layers": 1},
    "text_cfg": {"context_length": 12, "width": 16, "heads": 2, "layers": 1},
}


def write_siglip(folder, seed=0, side=70, **saving):
    """Unlike SigLIP 2 in all that a configuration may change. It pads with <eos>."""
    from transformers import SiglipConfig, SiglipModel

    small = {"num_hidden_layers": 2, "intermediate_size": 32, "num_attention_heads": 2}
    text = {"hidden_size": 16, "projection_size": 32, "max_position_embeddings": 16}
    text |= {"vocab_size": len(SIGLIP_WORDS), "bos_token_id": None, "eos_token_id": 1}
    vision = {"hidden_size": 32, "image_size": side, "patch_size": 14}
    torch.manual_seed(seed)
    model = SiglipModel(SiglipConfig(text_config=small | text, vision_config=small | vision))
    model.save_pretrained(folder, **saving)
    seeded.write_tokenizer(folder / "tokenizer.json", SIGLIP_WORDS)
    (folder / "tokenizer_config.json").write_text('{"pad_token": "<eos>"}')
    processor = {"image_mean": [0.4, 0.5, 0.6], "image_std": [0.3, 0.2, 0.4], "resample": 2}
    processor |= {"size": {"height": side, "width": side}}
    (folder / "preprocessor_config.json").write_text(json.dumps(processor))
    return model.eval()


def write_open_clip(folder, config=TINY_CLIP, **preprocess):
    import open_clip

    folder.mkdir(parents=True, exist_ok=True)
    whole = {"model_cfg": config, "preprocess_cfg": {"interpolation": "bilinear"} | preprocess}
    (folder / "open_clip_config.json").write_text(json.dumps(whole))
    torch.manual_seed(0)
    model = open_clip.create_model(f"local-dir:{folder}").eval()
    save_file(model.state_dict(), folder / "open_clip_model.safetensors")
    return model
