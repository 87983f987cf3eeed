"""Seeded weights, in the files and formats that each publisher uses."""

import torch
from safetensors.torch import save_file

from extractors.backbones.catalogue import BACKBONES

SIGLIP_WORDS = "<pad> <eos> <unk> a photo of red green blue yellow dog cat car beach sky".split()  # noqa: SIM905


def _vary_norms(network):
    """Fresh batch norms do nothing, or switch their branch off, which would hide mistakes."""
    for module in network.modules():
        if isinstance(module, torch.nn.modules.batchnorm._BatchNorm):
            module.weight.data = module.weight.data * 0.7 + torch.rand(module.num_features) * 0.2
            module.bias.data.normal_(std=0.05)
            module.running_mean.normal_(std=0.05)
            module.running_var.uniform_(0.8, 1.2)
    return network.eval()


def publishers_network(name, seed=0):
    torch.manual_seed(seed)
    if name == "slowfast":
        from pytorchvideo.models.hub import slowfast_r50

        return _vary_norms(slowfast_r50())
    if name == "siglip2":
        from transformers import SiglipConfig, SiglipModel

        small = {"num_hidden_layers": 1, "intermediate_size": 64}
        text = small | {"vocab_size": len(SIGLIP_WORDS), "bos_token_id": None, "eos_token_id": 1}
        return SiglipModel(SiglipConfig(text_config=text, vision_config=small)).eval()
    import timm

    return _vary_norms(timm.create_model(BACKBONES[name].published_as.removeprefix("timm/")))


def write_weights(root, name, seed=0):
    folder = root / name
    folder.mkdir(parents=True)
    network, path = publishers_network(name, seed), folder / BACKBONES[name].files[0]
    if name == "slowfast":
        torch.save({"model_state": network.state_dict()}, path)
    elif name == "siglip2":
        network.save_pretrained(folder)
        _write_tokenizer(folder / "tokenizer.json")
    else:
        save_file(network.state_dict(), path)
    return path


def _write_tokenizer(path):
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    numbers = {word: number for number, word in enumerate(SIGLIP_WORDS)}
    tokenizer = Tokenizer(models.WordLevel(numbers, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing("$A <eos>", None, [("<eos>", 1)])
    tokenizer.save(str(path))
