import importlib.util
from contextlib import suppress

import numpy as np
import pytest

from shotseek.extractors.decoders import containers
from shotseek.extractors.decoders.decord import DecordReader
from shotseek.extractors.decoders.pyav import PyAVReader
from shotseek.extractors.errors import DecodeError
from tests.support.videos import number_shown, write_video

needs_decord = pytest.mark.skipif(
    importlib.util.find_spec("decord") is None, reason="decord has no wheel for this platform"
)


def numbers_and_times(reader):
    return [(number_shown(frame.render(224, 224)), round(frame.time, 3)) for frame in reader]


def counting(count):
    return [(number, round(number / 25, 3)) for number in range(count)]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("plain.mp4", {}),
        ("open-gop.mp4", {"options": {"x264-params": "open-gop=1:keyint=12:bframes=3"}}),
        ("b-frames.avi", {"codec": "mpeg4", "options": {"bf": "2"}}),
        ("h264.avi", {}),
        ("late-clock.ts", {"stamps": range(15000, 15060)}),
        ("vp9.webm", {"codec": "libvpx-vp9", "options": {"deadline": "realtime"}}),
        ("old.mpg", {"codec": "mpeg2video"}),
        ("a name: with? odd%d [signs].mkv", {}),
    ],
)
def test_every_frame_comes_once_at_its_time(tmp_path, name, options):
    reader = PyAVReader(write_video(tmp_path / name, 60, **options))
    assert numbers_and_times(reader) == counting(60)
    assert reader.damage is None


def test_a_varying_frame_rate_keeps_its_times(tmp_path):
    stamps = [0, 1, 2, 10, 11, 50, 51, 52]
    video = write_video(tmp_path / "a.mp4", len(stamps), stamps=stamps)
    assert numbers_and_times(PyAVReader(video)) == [(n, t / 25) for n, t in enumerate(stamps)]


def test_time_runs_on_across_joined_recordings(tmp_path):
    parts = [write_video(tmp_path / f"{first}.ts", 30, first=first) for first in (0, 30)]
    (tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert numbers_and_times(PyAVReader(tmp_path / "joined.ts")) == counting(60)


def test_a_turned_video_is_shown_upright(tmp_path):
    video = write_video(tmp_path / "a.mp4", 2, first=5, setup=lambda s: s.set_display_rotation(90))
    frame = next(iter(PyAVReader(video)))
    assert frame.aspect == pytest.approx(128 / 224)
    assert frame.render(100, 200).shape == (200, 100, 3)
    assert number_shown(np.rot90(frame.render(224, 224), -1)) == 5


@pytest.mark.parametrize(("name", "options"), [("a.mkv", {}), ("a.avi", {"codec": "mpeg4"})])
def test_a_cut_off_file_gives_what_it_has_and_says_so(tmp_path, name, options):
    video = write_video(tmp_path / name, 400, **options)
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    reader = PyAVReader(video)
    assert numbers_and_times(reader)[:50] == counting(50)
    assert "cut short" in reader.damage or "damaged" in reader.damage


@pytest.mark.parametrize("reader", [PyAVReader, pytest.param(DecordReader, marks=needs_decord)])
@pytest.mark.parametrize("content", [b"", b"not a video at all"])
def test_a_file_that_is_no_video_is_a_decode_error(tmp_path, reader, content):
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(DecodeError):
        list(reader(tmp_path / "a.mp4"))


def test_random_damage_gives_frames_in_time_or_a_decode_error(tmp_path):
    random, readable = np.random.default_rng(0), 0
    for name in ("a.ts", "a.mp4", "a.mkv", "a.avi"):
        whole = np.fromfile(write_video(tmp_path / name, 50), np.uint8)
        for _ in range(40):
            damaged = whole.copy()
            damaged[random.integers(len(whole), size=8)] = random.integers(256, size=8)
            damaged.tofile(tmp_path / name)
            with suppress(DecodeError):
                times = [frame.time for frame in PyAVReader(tmp_path / name)]
                assert times == sorted(set(times))
                readable += 1
    assert readable > 80


def test_a_stamp_far_past_the_stated_end_is_not_believed(tmp_path, monkeypatch):
    video = write_video(tmp_path / "a.mp4", 4, stamps=[0, 1, 90000, 90001], options={"bf": "0"})
    monkeypatch.setattr(containers, "stream_seconds", lambda _: 0.16)
    assert numbers_and_times(PyAVReader(video)) == counting(4)


def test_a_late_clock_in_matroska_is_no_damage(tmp_path):
    reader = PyAVReader(write_video(tmp_path / "a.mkv", 50, stamps=range(250, 300)))
    assert (numbers_and_times(reader), reader.damage) == (counting(50), None)


@pytest.mark.parametrize("tag", [8, 10, 14])
def test_a_rare_colour_tag_does_not_fail_the_video(tmp_path, tag):
    video = write_video(tmp_path / "a.mp4", 2, options={"colorspace": str(tag)})
    assert numbers_and_times(PyAVReader(video)) == counting(2)


@needs_decord
def test_decord_gives_the_same_frames(tmp_path):
    assert numbers_and_times(DecordReader(write_video(tmp_path / "a.mp4", 60))) == counting(60)


def eight_bars(frame):
    return int((frame.render(8 * 16, 16)[8, 8::16, 0] > 128) @ (1 << np.arange(8)))


@pytest.mark.parametrize(
    ("name", "first", "count"),
    [
        *((name, 0, 100) for name in ("counter.mp4", "opengop.mp4", "bframes.avi")),
        *((name, 0, 100) for name in ("noduration.webm", "offset.ts", "offset083.mp4")),
        ("editlist.mp4", 33, 67),
        ("vfr.mp4", 0, 60),
    ],
)
def test_awkward_samples_show_frame_n_at_n_over_25(sample_data, name, first, count):
    frames = list(PyAVReader(sample_data / "awkward-videos" / name))
    assert len(frames) == count
    assert [eight_bars(frame) - first for frame in frames] == [round(f.time * 25) for f in frames]


@pytest.mark.parametrize("name", ["bt601_tv", "bt709_tv", "bt709_pc", "untagged_hd"])
def test_awkward_samples_keep_their_colour(sample_data, name):
    frame = next(iter(PyAVReader(sample_data / "awkward-videos" / f"colour_{name}.mp4")))
    assert frame.render(224, 224)[112, 112].tolist() == pytest.approx([200, 50, 20], abs=4)
