from dataclasses import replace

import pytest
import skimage.data
import torch
from safetensors.torch import load_file, save_file

from shotseek.extractors.backbones import eight_bit, onednn
from shotseek.extractors.backbones.catalogue import BACKBONES, SIDE
from shotseek.extractors.backbones.loaders import Network, load_siglip
from shotseek.extractors.backbones.weights import find_weights
from shotseek.extractors.runtime import Runtime
from tests.extractors.test_backbones import FP32, pictures

EXACT = BACKBONES["siglip2"]
ADAPTIVE = replace(EXACT, adaptive=True)

pytestmark = pytest.mark.skipif(
    not torch.cpu.get_capabilities().get("avx2"), reason="8 bits need an x86 CPU with AVX2"
)


@pytest.fixture
def calibrated(weights, tmp_path, monkeypatch):
    """Seeded weights, with a calibration of their own."""
    monkeypatch.setattr(eight_bit, "CALIBRATIONS", tmp_path)
    path = find_weights(EXACT, weights("siglip2"))
    tower = load_siglip(EXACT, path)
    target, others = eight_bit.calibration_path(tower), pictures("siglip2").flip(-1)
    save_file(eight_bit.calibrate(tower, [others.movedim(-1, 1) / 127.5 - 1]), target)
    return path


def photograph(pixels):
    square = torch.from_numpy(pixels).movedim(-1, 0)[None]
    scaled = torch.nn.functional.interpolate(square, SIDE, mode="bilinear", antialias=True)
    return scaled[0].movedim(0, -1)


def test_the_published_weights_run_in_eight_bits_and_keep_their_features(published_weights):
    path, page = published_weights("siglip2"), skimage.data.page()[..., None].repeat(3, -1)
    black = torch.zeros(SIDE, SIDE, 3, dtype=torch.uint8)
    pixels = torch.stack([photograph(skimage.data.astronaut()), photograph(page), black])
    network = Network(ADAPTIVE, path, FP32)
    assert network.in_eight_bits
    exact = Network(EXACT, path, FP32)(pixels).float()
    of_photo, of_page, of_black = torch.cosine_similarity(network(pixels).float(), exact)
    assert min(of_photo, of_black) > 0.99
    assert of_page > 0.97  # one grey level of noise takes its exact features to 0.983


def test_seeded_weights_keep_their_features_once_calibrated(calibrated):
    quick, exact = (
        Network(backbone, calibrated, FP32)(pictures("siglip2")).float()
        for backbone in (ADAPTIVE, EXACT)
    )
    assert not torch.equal(quick, exact)
    assert torch.cosine_similarity(quick, exact).min() > 0.999
    assert torch.cosine_similarity(quick[0] - quick[1], exact[0] - exact[1], dim=0) > 0.999


def test_a_frames_features_do_not_depend_on_its_batch(calibrated):
    network, (frame, other) = Network(ADAPTIVE, calibrated, FP32), pictures("siglip2")
    beside = [network(torch.stack([frame, each]))[0] for each in (other, other * 0)]
    assert torch.equal(*beside)


def test_weights_with_no_calibration_run_exactly(calibrated, tmp_path):
    state = load_file(calibrated)
    state["vision_model.encoder.layers.0.mlp.fc1.weight"][3, 5] += 0.01
    save_file(state, tuned := tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_bytes(calibrated.with_name("config.json").read_bytes())
    features = [Network(each, tuned, FP32)(pictures("siglip2")) for each in (ADAPTIVE, EXACT)]
    assert torch.equal(*features)


@pytest.mark.parametrize(
    ("device", "dtype", "has", "is_used"),
    [
        ("cpu", torch.float32, ["avx2"], True),
        ("cpu", torch.bfloat16, ["avx2", "avx512_bf16"], True),
        ("cpu", torch.bfloat16, ["avx2", "avx512_bf16", "amx_bf16"], False),
        ("cpu", torch.float32, ["avx2", "avx512_bf16", "amx_bf16"], True),
        ("cpu", torch.float32, ["neon"], False),
        ("cuda", torch.float16, ["avx2"], False),
    ],
)
def test_eight_bits_are_used_where_they_are_quicker(monkeypatch, device, dtype, has, is_used):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(has, True))
    assert eight_bit.is_quicker(Runtime(torch.device(device), dtype)) == is_used


def test_a_cpu_with_bf16_gives_the_same_eight_bit_features(calibrated, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True})
    runtimes = FP32, replace(FP32, dtype=torch.bfloat16)
    assert torch.equal(*(Network(ADAPTIVE, calibrated, r)(pictures("siglip2")) for r in runtimes))


def test_rounded_weights_cannot_overflow_the_kernel():
    weight = torch.randn(256, 64, generator=torch.Generator().manual_seed(0))
    weight[0], weight[1], weight[2, 7] = 0, 1, 1000
    rounded, scales = eight_bit.to_bytes(weight)
    assert ((rounded * scales[:, None] - weight).abs() <= 0.501 * scales[:, None]).all()
    inputs = torch.tensor([[255, 255], [255, 0], [0, 255]]).repeat(1, 32)
    products = onednn.ByteMatrix(rounded, torch.ones(256))(inputs.byte())
    assert torch.equal(products.long(), inputs @ rounded.long().T)
