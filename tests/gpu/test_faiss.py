import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from shotseek.indexes import building, quantising
from tests.indexes.test_model_index import KEYS, QUERIES, VECTORS, build, check

pytestmark = pytest.mark.gpu

GPU = torch.device("cuda")


@pytest.fixture(autouse=True)
def _small_limit(monkeypatch):
    monkeypatch.setattr(building, "MOST_EXACT_ROWS", 1000)


def test_an_index_is_trained_built_and_extended_on_the_gpu(tmp_path, monkeypatch):
    devices, nearest = set(), quantising._nearest
    monkeypatch.setattr(quantising, "_nearest", lambda *x: devices.add(x[0].is_cuda) or nearest(*x))
    check(build(tmp_path / "base", KEYS[:-200], device=GPU)[0], KEYS[:-200])
    check(build(tmp_path / "more", KEYS, tmp_path / "base", device=GPU)[0], KEYS)
    assert (tmp_path / "more" / "added").exists()
    assert devices == {True}


def test_its_estimates_are_as_good_as_the_cpus(tmp_path):
    def error(device):
        index, _ = build(tmp_path / device.type, KEYS, device=device)
        return np.std([index.cosines(each).values - VECTORS[KEYS] @ each for each in QUERIES])

    assert error(GPU) < 1.05 * error(torch.device("cpu"))


def test_it_opens_and_is_extended_with_no_gpu(tmp_path):
    build(tmp_path / "base", KEYS[:-200], device=GPU)
    program = """
import sys, pathlib, torch
from tests.indexes.test_model_index import KEYS, ModelIndex, build, building, check
assert not torch.cuda.is_available()
building.MOST_EXACT_ROWS, base = 1000, pathlib.Path(sys.argv[1])
check(ModelIndex(base), KEYS[:-200])
check(build(base.with_name("more"), KEYS, base)[0], KEYS)
"""
    no_gpu = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    subprocess.run([sys.executable, "-c", program, tmp_path / "base"], env=no_gpu, check=True)
    assert (tmp_path / "more" / "added").exists()
