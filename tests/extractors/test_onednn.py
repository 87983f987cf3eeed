"""A release of torch may drop or change any of the private kernels."""

import platform
import re
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from shotseek.extractors.backbones import onednn
from shotseek.extractors.backbones.catalogue import BACKBONES
from shotseek.extractors.backbones.loaders import Network
from shotseek.extractors.backbones.weights import find_weights
from tests.extractors.test_backbones import FP32, assert_same, pictures
from tests.extractors.test_eight_bit import calibrated  # noqa: F401

KERNELS = sorted(set(re.findall(r"\b(floats|integers)\.(\w+)", Path(onednn.__file__).read_text())))

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="they are used on x86 only")


class Altered:
    """A namespace or a kernel of torch's, in which one name is gone or gives negated values."""

    def __init__(self, real, name, is_gone):
        self.real, self.name, self.is_gone = real, name, is_gone

    def __getattr__(self, name):
        if name == self.name and self.is_gone:
            raise AttributeError(name)
        found = getattr(self.real, name)
        return Altered(found, "binary", False) if name == self.name else found

    def __call__(self, first, *rest):
        return self.real(-first, *rest)


@pytest.fixture
def alter(monkeypatch):
    def forget():
        onednn.has_floats.cache_clear()
        onednn.has_bytes.cache_clear()

    def change(space, name, is_gone=True):
        monkeypatch.setattr(onednn, space, Altered(getattr(onednn, space), name, is_gone))
        forget()

    yield change
    forget()


def test_this_torch_has_all_the_kernels():
    assert len(KERNELS) == 7
    assert onednn.has_floats(torch.float32)
    assert onednn.has_bytes()


@pytest.mark.parametrize("is_gone", [True, False])
@pytest.mark.parametrize(("space", "name"), KERNELS)
def test_a_kernel_that_is_gone_or_wrong_is_noticed(alter, caplog, space, name, is_gone):
    alter(space, name, is_gone)
    usable = {"floats": onednn.has_floats(torch.float32), "integers": onednn.has_bytes()}
    assert [each for each in usable if not usable[each]] == [space]
    assert ("AttributeError" if is_gone else "a wrong answer") in caplog.text


@pytest.mark.parametrize("name", ["resnet50", "siglip2"])
def test_networks_give_the_same_features_with_no_private_kernel(
    alter,
    weights,
    calibrated,  # noqa: F811
    name,
):
    backbone, pixels = BACKBONES[name], pictures(name)[:1]
    path = find_weights(backbone, weights(name))
    expected = Network(backbone, path, FP32)(pixels).float()
    for kernel in KERNELS:
        alter(*kernel)
    assert_same(Network(replace(backbone, adaptive=True), path, FP32)(pixels), expected)
