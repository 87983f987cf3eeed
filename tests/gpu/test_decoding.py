import threading
from fractions import Fraction

import numpy as np
import pytest
import torch

from shotseek.extractors import engine as engine_module
from shotseek.extractors.decoders import gpu_rendering
from shotseek.extractors.decoders.nvdec import NvdecReader
from shotseek.extractors.decoders.pyav import PyAVReader
from shotseek.extractors.engine import Engine
from shotseek.extractors.errors import DecodeError
from shotseek.extractors.frames import Span
from shotseek.extractors.runtime import Runtime
from shotseek.extractors.video import Job
from tests.support.probes import PROBES
from tests.support.videos import (
    KINDS_OF_PICTURE,
    assert_same_picture,
    busy_picture,
    scenery,
    write_video,
)

pytestmark = pytest.mark.gpu

SIZE = (448, 256)  # NVDEC refuses very small pictures
FRAME, CLIP = PROBES["number"], PROBES["numbers"]
FILES = {
    "open-gop.mp4": {"options": {"x264-params": "open-gop=1:keyint=12:bframes=3"}},
    "late-clock.ts": {"stamps": range(15000, 15040)},
    "b-frames.avi": {"codec": "mpeg4", "options": {"bf": "2"}},
    "hevc.mkv": {"codec": "libx265", "options": {"x265-params": "log-level=none"}},
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"deadline": "realtime"}},
    "old.mpg": {"codec": "mpeg2video"},
    "ten-bit.mkv": {
        "codec": "libx265",
        "options": {"x265-params": "log-level=none"},
        "setup": lambda stream: setattr(stream, "pix_fmt", "yuv420p10le"),
    },
    "hdr.mp4": {"options": {"color_trc": "smpte2084", "color_primaries": "bt2020"}},
    "ntsc.mov": {"rate": Fraction(30000, 1001)},
    **{f"{kind}.mp4": options for kind, options in KINDS_OF_PICTURE.items()},
}


@pytest.mark.parametrize("name", FILES)
def test_nvdec_gives_the_cpus_frames_and_keeps_them_on_the_gpu(tmp_path, name):
    path = write_video(tmp_path / name, 40, **{"size": SIZE, "paint": scenery} | FILES[name])
    ours, theirs = list(NvdecReader(path, 0)), list(PyAVReader(path))
    assert [(f.time, f.aspect) for f in ours] == [(f.time, f.aspect) for f in theirs]
    for frame, expected in zip(ours, theirs, strict=True):
        picture = frame.render_on_gpu(224, 224)
        assert picture.is_cuda
        assert np.array_equal(picture.cpu(), frame.render(224, 224))
        assert_same_picture(picture.cpu().numpy(), expected.render(224, 224))


def test_a_codec_that_nvdec_lacks_is_refused_and_not_decoded_quietly(tmp_path):
    with pytest.raises(DecodeError):
        list(NvdecReader(write_video(tmp_path / "a.mkv", 3, codec="ffv1"), 0))


@pytest.fixture
def run(tmp_path):
    def run(jobs, **options):
        engine = Engine(dict.fromkeys(PROBES, tmp_path), Runtime(torch.device("cuda"), torch.float))
        finished = sorted(engine.run(jobs, [FRAME, CLIP], **options), key=lambda each: each.index)
        return [each.outcome for each in finished]

    return run


def numbers(output, backbone):
    blocks = output.features(backbone, range(len(output.spans))).blocks
    return np.concatenate(list(blocks)).ravel().tolist()


def test_videos_decode_at_once_and_the_cpu_takes_the_overflow(tmp_path, run, monkeypatch):
    monkeypatch.setattr(engine_module, "NVDEC_STREAMS", 3)
    paths = [write_video(tmp_path / f"{n}.mp4", 96, first=100 * n, size=SIZE) for n in range(4)]
    together, waited = threading.Barrier(len(paths), timeout=60), set()

    def meet(index, seconds):
        if index not in waited:
            waited.add(index)
            together.wait()

    spans = [Span(0, 1.28), Span(1.28, 3.84)]
    outputs = run([Job(path, spans) for path in paths], progress=meet)
    assert sorted(output.decoded_by for output in outputs) == ["cpu", *["nvdec"] * 3]
    for first, output in zip(range(0, 400, 100), outputs, strict=True):
        assert numbers(output, FRAME) == [first + n for n in (6, 18, 28, 38, 50, 63, 75, 88)]
        assert numbers(output, CLIP) == [first + n for n in (*range(32), *range(33, 96, 2))]
        assert all(output.thumbnails([0, 1]).lengths)


def test_the_cpu_decodes_what_nvdec_cannot(tmp_path, run):
    damaged = write_video(tmp_path / "damaged.ts", 100, size=SIZE, paint=busy_picture)
    data = damaged.read_bytes()
    damaged.write_bytes(data[: len(data) // 3] + data[len(data) // 2 :])
    files = [write_video(tmp_path / "a.mkv", 25, codec="ffv1"), damaged]
    lossless, cut = run([Job(path, "whole") for path in files])
    assert (lossless.decoded_by, numbers(lossless, FRAME)) == ("cpu", [6, 18])
    assert (cut.decoded_by, cut.damage.startswith("is damaged")) == ("cpu", True)


def test_the_cpu_decodes_what_the_gpu_has_no_room_for(tmp_path, run, monkeypatch):
    monkeypatch.setattr(gpu_rendering, "render", lambda *_: torch.empty(1 << 50, device="cuda"))
    [output] = run([Job(write_video(tmp_path / "a.mp4", 25, size=SIZE), "whole")])
    assert (output.decoded_by, numbers(output, FRAME)) == ("cpu", [6, 18])
