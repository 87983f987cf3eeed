"""Backbones that frame the picture in different ways, and thumbnails, all from one decode."""

import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from shotseek.extractors.decoders.decord import DecordReader
from shotseek.extractors.decoders.pyav import PyAVReader
from shotseek.extractors.framing import Framing
from shotseek.extractors.output import Output
from shotseek.extractors.thumbnails import thumbnail_of
from shotseek.extractors.video import Job, VideoPass
from tests.extractors.test_gpu_rendering import AsIfNvdec
from tests.support.probes import PROBES
from tests.support.scenes import save, scene

USUAL = PROBES["number"]
OTHERS = [replace(USUAL, name="large", side=256), replace(USUAL, name="cut", side=70, crop=True)]


def one_pass(reader, backbones, shots="whole"):
    output = Output(backbones, {}, None)
    inputs = list(VideoPass(Job(None, shots), reader, output, lambda _: None).inputs())
    jpeg = np.concatenate([*output.thumbnails([0]).blocks])
    return [each.squares for each in inputs], Image.open(io.BytesIO(jpeg))


def roundness(picture):
    """The width of what is white, over its height."""
    rows, columns = np.nonzero(np.asarray(picture).min(-1) > 200)
    return (np.ptp(columns) + 1) / (np.ptp(rows) + 1)


@pytest.mark.parametrize("reader", [PyAVReader, AsIfNvdec])
@pytest.mark.parametrize(("adaptive", "bars"), [(False, 0), (True, 0), (True, 60)])
def test_a_circle_is_squashed_for_some_and_round_for_others(tmp_path, reader, adaptive, bars):
    down, across = np.ogrid[-60:60, -120:120]
    circle = np.where(np.hypot(down, across) < 40, 255, 100).astype(np.uint8)
    pictures = np.pad(
        np.broadcast_to(circle[..., None], (2, 120, 240, 3)), [(0, 0), (bars, bars), (0, 0), (0, 0)]
    )
    backbones = [replace(each, adaptive=adaptive) for each in (USUAL, *OTHERS)]
    [squares], thumbnail = one_pass(reader(save(tmp_path / "a.mp4", pictures)), backbones)
    assert [squares[each.framing].shape[:2] for each in backbones] == [
        (224, 224),
        (256, 256),
        (70, 70),
    ]
    found = [roundness(each) for each in (*(squares[b.framing] for b in backbones), thumbnail)]
    assert found == pytest.approx([0.5, 0.5, 1, 1], abs=0.05)
    middle = np.asarray(squares[Framing(70, crop=True)]).min(-1) > 200
    assert np.mean(np.nonzero(middle), axis=1) == pytest.approx([34.5, 34.5], abs=1)


@pytest.mark.parametrize(("adaptive", "shots"), [(False, "whole"), (True, "detect")])
def test_what_a_backbone_sees_does_not_depend_on_the_others(tmp_path, adaptive, shots):
    path = save(tmp_path / "a.mp4", scene("coffee", 25, 0), scene("chelsea", 25, 2))
    backbones = [replace(each, adaptive=adaptive) for each in (USUAL, *OTHERS)]
    together, _ = one_pass(PyAVReader(path), backbones, shots)
    for backbone in backbones:
        alone, _ = one_pass(PyAVReader(path), [backbone], shots)
        assert np.array_equal(*([each[backbone.framing] for each in s] for s in (alone, together)))


def stripes(width, height):
    """So fine that 224 pixels cannot hold them."""
    row = np.arange(width) // 3 % 2 * 200 + 30
    return np.broadcast_to(row[:, None], (2, height, width, 3)).astype(np.uint8)


@pytest.mark.parametrize("adaptive", [False, True])
def test_a_thumbnail_has_detail_that_the_networks_square_lacks(tmp_path, adaptive):
    path = save(tmp_path / "a.mp4", stripes(1024, 576))
    [squares], thumbnail = one_pass(PyAVReader(path), [replace(USUAL, adaptive=adaptive)])
    assert thumbnail.size == (512, 288)
    assert np.asarray(thumbnail).std() > 40 > 15 > squares[USUAL.framing].std()


@pytest.mark.parametrize(("size", "small"), [((320, 240), (320, 240)), ((360, 640), (288, 512))])
def test_a_thumbnail_is_not_blown_up_or_turned(tmp_path, size, small):
    frame = next(iter(PyAVReader(save(tmp_path / "a.mp4", stripes(*size)))))
    assert thumbnail_of(frame).shape[1::-1] == small


def test_decord_gives_a_larger_network_real_detail(tmp_path):
    pytest.importorskip("decord", reason="needs the decord extra")
    frame, _ = DecordReader(save(tmp_path / "a.mp4", stripes(1024, 576)))
    assert Framing(512).of(frame).std() > 40
