"""What can be told of `--device mps` with no Mac: the CPU stands in for its GPU."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from shotseek.extractors.backbones import eight_bit
from shotseek.extractors.backbones.catalogue import SIDE
from shotseek.extractors.backbones.loaders import Network
from shotseek.extractors.engine import MPS_BATCH, Engine
from shotseek.extractors.errors import ExtractorError
from shotseek.extractors.runtime import (
    Runtime,
    choose_device,
    choose_general_device,
    choose_runtime,
)
from tests.support.probes import PROBES, ColourReader
from tests.support.videos import write_video


class AsIfOnMps(Runtime):
    on_mps = True


RUNTIME = AsIfOnMps(torch.device("cpu"), torch.float16)


@pytest.fixture
def mac(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)


def test_a_macs_gpu_runs_the_backbones_and_only_when_asked(mac):
    runtime = choose_runtime("mps")
    assert (str(runtime), runtime.gpu, runtime.on_cpu) == ("mps in float16", None, False)
    assert not eight_bit.is_quicker(runtime)
    assert choose_device("auto").type == choose_general_device("mps").type == "cpu"


def test_with_no_such_gpu_no_store_is_made(cli, weights, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    video = write_video(tmp_path / "home.mp4", [("red", 5)])
    result = cli(
        "index",
        video,
        "--backbone",
        "colour",
        "--weights",
        weights(),
        "--store",
        tmp_path / "store",
        "--device",
        "mps",
    )
    assert result.code
    assert "There is no device 'mps' here" in result.err
    assert not (tmp_path / "store").exists()


def test_a_model_is_trained_and_searched_with(mac, trained, cli, tmp_path):
    given = ("--store", trained.store, "--device", "mps")
    captions = ("--captions", trained.captions, "--val", trained.val)
    result = cli("train", *given, *captions, "--epochs", 1, "--out", tmp_path / "model")
    assert result.code == 0, result.err
    assert cli("search", "red", *given).out == cli("search", "red", *given[:2]).out != ""


def test_the_engine_has_one_lane_whose_batches_are_full_and_take_their_turn(weights, monkeypatch):
    engine = Engine({"colour": weights() / "colour/weights"}, RUNTIME)
    engine.load(PROBES["colour"])
    sizes, forward = [], ColourReader.forward

    def noting(network, pixels):
        sizes.append(len(pixels))
        with ThreadPoolExecutor(1) as other:
            assert not other.submit(RUNTIME.turn().acquire, blocking=False).result()
        return forward(network, pixels)

    monkeypatch.setattr(ColourReader, "forward", noting)
    white = np.full((SIDE, SIDE, 3), 255, np.uint8)
    features = engine.features(PROBES["colour"], [white] * 3).result()
    assert (engine.lanes.count, sizes) == (1, [MPS_BATCH["frame"]])
    assert features == pytest.approx(np.array([[1, 1, 1, 0.5]] * 3), abs=0.01)


def lacking(features):
    raise NotImplementedError("The operator 'aten::new' is not implemented for the MPS device.")


@pytest.mark.parametrize(
    ("fault", "said"), [(torch.zeros_like, "differ from the CPU's"), (lacking, "aten::new")]
)
def test_a_network_that_the_gpu_gets_wrong_is_refused(weights, monkeypatch, fault, said):
    forward = ColourReader.forward

    def faulty(network, pixels):
        features = forward(network, pixels)
        return fault(features) if pixels.dtype == RUNTIME.dtype else features

    monkeypatch.setattr(ColourReader, "forward", faulty)
    with pytest.raises(ExtractorError, match=f"{said}.*pass --device cpu"):
        Network(PROBES["colour"], weights() / "colour/weights", RUNTIME)
