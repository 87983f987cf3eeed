import os
import re
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file, save_file

from shotseek.extractors.backbones.catalogue import BACKBONES
from shotseek.extractors.backbones.loaders import Network
from shotseek.extractors.backbones.siglip import SentenceEncoder
from shotseek.extractors.backbones.weights import find_weights
from shotseek.extractors.errors import ExtractorError
from shotseek.extractors.runtime import Runtime, choose_device, choose_runtime
from tests.support.processes import free_port
from tests.support.weights import publishers_network

FP32 = Runtime(torch.device("cpu"), torch.float32)
NAMES = [name for name in BACKBONES if name != "siglip2-large"]  # which has the same loader


def pictures(name):
    """Blocks of colour: on noise, all pictures would give nearly the same features."""
    shape = (1, 32, 7, 7, 3) if BACKBONES[name].unit == "clip" else (2, 7, 7, 3)
    blocks = torch.randint(0, 256, shape, generator=torch.Generator().manual_seed(0))
    return blocks.repeat_interleave(32, -2).repeat_interleave(32, -3).byte()


@torch.no_grad()
def publishers_features(name, network, pixels):
    """What each publisher's own code gives, with the normalisation that it documents."""
    pixels = pixels.movedim(-1, 1) / 255
    if name == "siglip2":
        return network.vision_model(pixel_values=pixels * 2 - 1).pooler_output
    if name == "slowfast":
        fast = (pixels - 0.45) / 0.225
        pathways = [fast[:, :, torch.linspace(0, 31, 8).long()], fast]
        return torch.nn.Sequential(*network.blocks[:-1])(pathways).flatten(1)
    mean, std = (torch.tensor(network.pretrained_cfg[k])[:, None, None] for k in ("mean", "std"))
    return network.forward_head(network.forward_features((pixels - mean) / std), pre_logits=True)


def assert_same(ours, theirs):
    torch.testing.assert_close(
        ours.float(), theirs, rtol=2e-3, atol=2e-3 * theirs.abs().mean().item()
    )


@pytest.mark.parametrize("name", NAMES)
def test_each_loader_reads_its_publishers_format_and_agrees_with_its_code(weights, name):
    backbone, pixels = BACKBONES[name], pictures(name)
    features = Network(backbone, find_weights(backbone, weights(name)), FP32)(pixels)
    assert (features.shape, features.dtype) == ((len(pixels), backbone.dim), torch.float16)
    assert_same(features, publishers_features(name, publishers_network(name), pixels))


def test_swin_also_loads_under_its_authors_layer_names(weights, tmp_path):
    def authors_name(name):
        name = re.sub(
            r"layers\.(\d)\.downsample", lambda m: f"layers.{int(m[1]) - 1}.downsample", name
        )
        return name.replace("head.fc.", "head.")

    path = find_weights(BACKBONES["swin"], weights("swin"))
    state = {authors_name(name): tensor for name, tensor in load_file(path).items()}
    state["layers.0.blocks.1.attn_mask"] = torch.zeros(64, 49, 49)
    save_file(state, tmp_path / "old.safetensors")
    old, new = (
        Network(BACKBONES["swin"], each, FP32) for each in (tmp_path / "old.safetensors", path)
    )
    assert torch.equal(old(pictures("swin")[:1]), new(pictures("swin")[:1]))


def test_published_resnet50_agrees_with_timm(published_weights):
    import timm

    path, pixels = published_weights("resnet50"), pictures("resnet50")
    theirs = timm.create_model("resnet50.a1_in1k", checkpoint_path=path).eval()
    ours = Network(BACKBONES["resnet50"], path, FP32)
    assert_same(ours(pixels), publishers_features("resnet50", theirs, pixels))


def test_published_siglip_agrees_with_transformers(published_weights):
    from transformers import PreTrainedTokenizerFast, SiglipModel

    path, pixels = published_weights("siglip2"), pictures("siglip2")
    theirs = SiglipModel.from_pretrained(path.parent).eval()
    ours = Network(BACKBONES["siglip2"], path, FP32)
    assert_same(ours(pixels), publishers_features("siglip2", theirs, pixels))

    sentences = ["A Dog on a beach", "very " * 100 + "long"]
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_file=str(path.with_name("tokenizer.json")), pad_token="<pad>"
    )
    padding = {"padding": "max_length", "max_length": 64, "truncation": True}
    ids = tokenizer([each.lower() for each in sentences], return_tensors="pt", **padding).input_ids
    with torch.no_grad():
        expected = torch.nn.functional.normalize(theirs.text_model(ids).pooler_output)
    assert_same(SentenceEncoder(path, FP32)(sentences), expected)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("name", ["resnet50", "siglip2"])
def test_half_precision_keeps_real_features(published_weights, name, device):
    runtime = choose_runtime(device) if device == "cuda" else replace(FP32, dtype=torch.bfloat16)
    path, pixels = published_weights(name), pictures(name)[:1]
    half = Network(BACKBONES[name], path, runtime)(pixels.to(device)).cpu().float()
    assert (
        torch.cosine_similarity(half, Network(BACKBONES[name], path, FP32)(pixels).float()) > 0.99
    )


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("name", ["swin", "slowfast"])
def test_the_other_architectures_run_in_half_precision(weights, name, device):
    runtime = choose_runtime(device) if device == "cuda" else replace(FP32, dtype=torch.bfloat16)
    path, pixels = find_weights(BACKBONES[name], weights(name)), pictures(name)[:1]
    if name == "slowfast" and runtime != choose_runtime(device):
        pytest.skip("needs native bf16: emulated, SlowFast takes minutes")
    half = Network(BACKBONES[name], path, runtime)(pixels.to(device)).cpu().float()
    full = Network(BACKBONES[name], path, FP32)(pixels).float()
    assert torch.cosine_similarity(half, full) > 0.99


@pytest.mark.parametrize(
    ("native", "allowed", "dtype"),
    [
        (True, "AVX512", torch.bfloat16),
        (False, "AVX512", torch.float32),
        (True, "AVX2", torch.float32),
    ],
)
def test_a_cpu_gets_bf16_only_if_it_has_it_and_may_use_it(monkeypatch, native, allowed, dtype):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: allowed)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    assert choose_runtime("cpu").dtype == dtype


def test_an_absent_device_is_refused():
    with pytest.raises(ExtractorError, match=r"no device 'cuda:99' here; choose from cpu"):
        choose_device("cuda:99")


def test_another_networks_weights_are_refused(weights):
    path = find_weights(BACKBONES["resnet50"], weights("resnet50"))
    with pytest.raises(ExtractorError, match="does not hold the weights of resnet152"):
        Network(BACKBONES["resnet152"], path, FP32)


def test_a_pickle_cannot_run_code(tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"model_state": Payload()}, tmp_path / "bad.pyth")
    with pytest.raises(ExtractorError, match="does not hold the weights of slowfast"):
        Network(BACKBONES["slowfast"], tmp_path / "bad.pyth", FP32)
    assert not (tmp_path / "ran").exists()


def test_weights_that_cannot_be_had_say_where_to_put_them(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    backbone = replace(BACKBONES["slowfast"], published_as=f"http://127.0.0.1:{free_port()}")
    with pytest.raises(
        ExtractorError, match=r"put SLOWFAST_8x8_R50.pyth in DIR/slowfast/ and pass"
    ):
        find_weights(backbone, None)
