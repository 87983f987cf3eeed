import struct

import numpy as np
import pytest

from shotseek.extractors import limits
from shotseek.extractors.decoders.containers import stated_seconds
from shotseek.extractors.decoders.pyav import PyAVReader
from shotseek.extractors.frames import Span
from shotseek.extractors.limits import LimitError
from shotseek.extractors.output import Output
from shotseek.extractors.video import Job, VideoPass
from tests.extractors.test_awkward_videos import LARGER, OTHER_PID, join
from tests.support.probes import PROBES
from tests.support.videos import number_shown, write_video

HOUR = 3600
IN_ORDER = {"bf": "0"}


def extract(video, shots="whole", probe="number", skip=()):
    """The number of inputs that a network would get, and the first feature of each row."""
    backbone, job = PROBES[probe], Job(video, shots, {probe: skip})
    output = Output([backbone], job.skip, None)
    inputs = list(VideoPass(job, PyAVReader(video), output, lambda _: None).inputs())
    for each in inputs:
        if output.wants(backbone, each.shot):
            pixels = each.squares[backbone.framing]
            number = number_shown(pixels[0] if backbone.unit == "clip" else pixels)
            output.spools[probe].write(each.row, np.full(backbone.dim, number, np.float16))
    rows = output.features(backbone, [s for s in range(len(output.spans)) if s not in skip])
    return len(inputs), np.concatenate(list(rows.blocks))[:, 0].tolist()


def claiming(folder, width, height):
    video = write_video(folder / "a.avi", 1, codec="msvideo1", setup=use_rgb555)
    sizes = struct.pack("<2i", 224, 128), struct.pack("<2i", width, height)
    video.write_bytes(video.read_bytes().replace(*sizes))
    return video


def use_rgb555(stream):
    stream.pix_fmt = "rgb555le"


@pytest.mark.parametrize("side", [12000, 30000])  # FFmpeg itself would allocate the first
def test_a_huge_frame_is_refused_from_the_header(tmp_path, side):
    with pytest.raises(LimitError, match=f"{side} x {side} .* the limit is 134,217,728"):
        stated_seconds(claiming(tmp_path, side, side))


def test_8k_passes(tmp_path):
    assert stated_seconds(claiming(tmp_path, 8192, 4320)) == 0.04


@pytest.mark.parametrize("second", [LARGER, LARGER | OTHER_PID])
def test_a_frame_that_grows_past_the_limit_fails_the_video(tmp_path, monkeypatch, second):
    monkeypatch.setattr(limits, "FRAME_PIXELS", 224 * 128)
    with pytest.raises(LimitError, match="448 x 256"):
        list(PyAVReader(join(tmp_path, "ts", [{}, second])))


def test_too_long_a_video_is_refused_from_its_header(tmp_path):
    video = write_video(tmp_path / "a.mkv", 2, rate=1, stamps=[0, 50 * HOUR], options=IN_ORDER)
    with pytest.raises(LimitError, match=r"lasts 50\.0 hours or more; the limit is 48 hours"):
        stated_seconds(video)


def test_too_long_a_video_with_no_stated_length_is_refused_on_the_way(tmp_path):
    options = {"stamps": [0, 50 * HOUR], "options": IN_ORDER, "muxing": {"live": "1"}}
    with pytest.raises(LimitError, match=r"lasts 50\.0 hours"):
        extract(write_video(tmp_path / "a.mkv", 2, rate=1, **options))


def test_too_many_detected_shots_fail_the_video(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "VIDEO_SHOTS", 2)
    video = write_video(tmp_path / "a.mp4", [("red", 15), ("blue", 15), ("white", 15)])
    with pytest.raises(LimitError, match="has 3 shots or more; the limit is 2"):
        extract(video, "detect")


def test_a_picture_held_for_a_day_goes_through_the_network_once(tmp_path):
    options = {"stamps": [0, 24 * HOUR], "options": IN_ORDER}
    video = write_video(tmp_path / "a.mkv", 2, rate=1, first=1, **options)
    assert extract(video) == (2, [1] * 48 * HOUR + [2, 2])


@pytest.mark.parametrize(("probe", "rows"), [("number", 20), ("numbers", 4)])
def test_a_held_picture_fills_overlapping_and_skipped_shots(tmp_path, probe, rows):
    video = write_video(
        tmp_path / "a.mkv", 3, rate=1, first=1, stamps=[0, 20, 40], options=IN_ORDER
    )
    spans = [Span(20, 30), Span(0, 10), Span(5, 15), Span(25, 35)]
    assert extract(video, spans, probe, skip={3}) == (4, [2] * rows + [1] * 2 * rows)
