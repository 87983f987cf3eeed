import json
from types import SimpleNamespace

import pytest
import torch
from safetensors.torch import save_file
from torch import nn

from benchmarks.seeded import publishers_network, save_network
from shotseek.extractors.backbones import resnets, siglip
from shotseek.extractors.backbones.catalogue import BACKBONES
from shotseek.extractors.engine import Engine
from shotseek.extractors.runtime import Runtime, choose_runtime, prepare
from tests.support.probes import Cramped, number_probe
from tests.support.videos import picture

pytestmark = pytest.mark.gpu

ON_CPU = Runtime(torch.device("cpu"), torch.float32)


def blocks_of_colour(*shape):
    blocks = torch.randint(256, (*shape, 7, 7, 3), dtype=torch.uint8)
    return blocks.repeat_interleave(32, -2).repeat_interleave(32, -3)


def assert_alike(ours, theirs):
    """Seeded networks give all pictures much the same features, so compare their differences."""
    assert torch.cosine_similarity(ours, theirs).min() > 0.999
    assert torch.cosine_similarity(ours - ours.mean(0), theirs - theirs.mean(0)).min() > 0.9


def seeded_siglip(folder):
    shape = {"num_hidden_layers": 2}
    (folder / "config.json").write_text(json.dumps({"vision_config": shape}))
    state = siglip.VisionTower(siglip.Shape(**shape)).state_dict()
    for name in ("head.probe", "embeddings.position_embedding.weight"):
        state[name].normal_(std=0.1)
    path = folder / "model.safetensors"
    save_file({f"vision_model.{name}": tensor for name, tensor in state.items()}, path)
    return path


@pytest.mark.parametrize("name", ["resnet152", "resnext101", "swin", "siglip2"])
def test_a_network_gives_the_cpus_features(tmp_path, name):
    torch.manual_seed(0)
    if name == "siglip2":
        weights = {name: seeded_siglip(tmp_path)}
    else:
        weights = {name: save_network(publishers_network(name), tmp_path, name)}
    backbone, pictures = BACKBONES[name], blocks_of_colour(3)
    expected = Engine(weights, ON_CPU).features(backbone, list(pictures)).result()
    engine = Engine(weights, choose_runtime())
    engine.batch_sizes = {"frame": 4}
    # From the GPU's decoders and the CPU's alike, on every lane.
    mixed = [pictures[0].numpy(), *pictures[1:].cuda()]
    for running in [engine.features(backbone, mixed) for _ in range(4)]:
        assert_alike(*(torch.tensor(each).float() for each in (running.result(), expected)))


def small_slowfast():
    """The first two stages, under pytorchvideo's names, so that it need not be installed."""

    def layer(inputs, outputs, time, side, stride=1):
        size, padding = (time, side, side), (time // 2, side // 2, side // 2)
        conv = nn.Conv3d(inputs, outputs, size, stride, padding, bias=False)
        return conv.eval(), nn.BatchNorm3d(outputs).eval()

    def named(**layers):
        return SimpleNamespace(
            **{n: x for k, v in layers.items() for n, x in zip(k.split(), v, strict=True)}
        )

    def stage(inputs, width):
        block = named(**{"branch1_conv branch1_norm": layer(inputs, 4 * width, 1, 1)})
        block.branch2 = named(
            **{
                "conv_a norm_a": layer(inputs, width, 3, 1),
                "conv_b norm_b": layer(width, width, 1, 3),
                "conv_c norm_c": layer(width, 4 * width, 1, 1),
            }
        )
        return SimpleNamespace(res_blocks=[block])

    stems = [named(**{"conv norm": layer(3, *size, 7, (1, 2, 2))}) for size in ((64, 1), (8, 5))]
    bridge = named(**{"conv_fast_to_slow norm": layer(8, 16, 7, 1, (4, 1, 1))})
    first = SimpleNamespace(multipathway_blocks=stems, multipathway_fusion=bridge)
    second = SimpleNamespace(multipathway_blocks=[stage(80, 64), stage(8, 8)])
    return resnets.SlowFastTrunk([first, second])


@torch.no_grad()
def test_slowfasts_layers_give_the_cpus_features():
    torch.manual_seed(0)
    gains = torch.tensor([0.2, 0.5, 1]).view(3, 1, 1, 1, 1)
    clips, found = (blocks_of_colour(3, 32) * gains / 128 - 1).movedim(-1, 1), []
    for runtime in (choose_runtime(), ON_CPU):
        torch.manual_seed(0)
        found.append(
            prepare(small_slowfast(), runtime)(clips.to(runtime.device, runtime.dtype)).cpu()
        )
    assert_alike(*found)


def test_a_short_batch_is_halved_from_the_size_that_it_was_padded_to(tmp_path):
    (tmp_path / "weights").write_text("40")
    engine = Engine({"number": tmp_path / "weights"}, choose_runtime())
    assert engine.features(number_probe(Cramped), [picture(9, size=(224, 224))]).result() == [[9]]
    assert (tmp_path / "tries").read_text().split()[:3] == ["128", "64", "32"]


def test_the_gpu_is_chosen_with_half_precision():
    runtime = choose_runtime()
    assert (runtime.gpu, runtime.dtype) == (0, torch.float16)
