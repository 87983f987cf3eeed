"""The GPU's renderer, run by the CPU on frames in NVDEC's layout."""

import pytest
import torch

from shotseek.extractors.decoders import nvdec
from shotseek.extractors.decoders.pyav import PyAVReader
from tests.support.videos import (
    KINDS_OF_PICTURE,
    assert_same_picture,
    number_shown,
    scenery,
    write_video,
)


class AsIfNvdec(nvdec.NvdecReader):
    def __init__(self, path):
        PyAVReader.__init__(self, path)
        self._device = torch.device("cpu")

    def _hwaccel(self):
        return None

    def _decode(self, stream, packets):
        return (
            frame.reformat(format="nv12") for frame in PyAVReader._decode(self, stream, packets)
        )


@pytest.mark.parametrize("kind", KINDS_OF_PICTURE)
def test_it_renders_as_ffmpeg_does(tmp_path, kind):
    options = {"size": (448, 256), "paint": scenery} | KINDS_OF_PICTURE[kind]
    path = write_video(tmp_path / "a.mp4", 1, **options)
    [ours], [theirs] = AsIfNvdec(path), PyAVReader(path)
    assert_same_picture(ours.render(96, 64), theirs.render(96, 64))


def test_each_frame_of_a_run_is_its_own_across_a_change_of_size(tmp_path):
    first = write_video(tmp_path / "a.h264", 35, size=(112, 64))
    second = write_video(tmp_path / "b.h264", 3, first=35)
    first.write_bytes(first.read_bytes() + second.read_bytes())
    frames = list(AsIfNvdec(first))
    assert [number_shown(frame.render_on_gpu(56, 40).numpy()) for frame in frames] == [*range(38)]
