"""Seeded weights in each publisher's files, for backbones whose own cannot be downloaded."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file

from shotseek.extractors.backbones.catalogue import BACKBONES


def _vary_norms(network: Any) -> Any:
    """Fresh batch norms do nothing, or switch their branch off, which would hide mistakes."""
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d | torch.nn.BatchNorm3d):
            assert module.running_mean is not None
            assert module.running_var is not None
            module.weight.data = module.weight.data * 0.7 + torch.rand(module.num_features) * 0.2
            module.bias.data.normal_(std=0.05)
            module.running_mean.normal_(std=0.05)
            module.running_var.uniform_(0.8, 1.2)
    return network


def publishers_network(name: str, **config: Any) -> Any:
    """As its publisher's code builds it, from torch's current seed. `config` is for SigLIP."""
    if name == "slowfast":
        from pytorchvideo.models.hub import slowfast_r50

        return _vary_norms(slowfast_r50()).eval()
    if name == "siglip2":
        from transformers import SiglipConfig, SiglipModel

        return SiglipModel(SiglipConfig(**config)).eval()
    import timm

    return _vary_norms(timm.create_model(BACKBONES[name].published_as.removeprefix("timm/"))).eval()


def save_network(network: Any, root: Path, name: str) -> Path:
    (folder := root / name).mkdir(parents=True)
    path = folder / BACKBONES[name].files[0]
    if name == "slowfast":
        torch.save({"model_state": network.state_dict()}, path)
    elif name == "siglip2":
        network.save_pretrained(folder)
        (folder / "tokenizer.json").touch()
    else:
        save_file(network.state_dict(), path)
    return path


def write_tokenizer(path: Path, words: list[str]) -> None:
    """For a seeded SigLIP. The first three words are <pad>, <eos> and <unk>."""
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    numbers = {word: number for number, word in enumerate(words)}
    tokenizer = Tokenizer(models.WordLevel(numbers, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing("$A <eos>", None, [("<eos>", 1)])
    tokenizer.save(str(path))
