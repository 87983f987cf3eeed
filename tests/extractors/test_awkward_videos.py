"""Video as people have it: joined, damaged, old, turned, HDR, or not video at all."""

import os
from fractions import Fraction

import av
import numpy as np
import pytest

from shotseek.extractors.decoders import joins
from shotseek.extractors.decoders.pyav import PyAVReader
from shotseek.extractors.decoders.rendering import Renderer
from shotseek.extractors.errors import DecodeError
from tests.extractors.test_decoders import counting, numbers_and_times
from tests.support.videos import busy_picture, number_shown, picture, write_video

MPEG2 = {"codec": "mpeg2video"}
VP8 = {"codec": "libvpx", "options": {"deadline": "realtime", "cpu-used": "8", "threads": "1"}}
OTHER_PID = {"muxing": {"mpegts_start_pid": "768"}}
OTHER_PROGRAMME = {"muxing": {"mpegts_service_id": "7", "mpegts_pmt_start_pid": "512"}}
LARGER = {"size": (448, 256)}
SHORT_GROUPS = {"options": {"g": "10", "preset": "veryfast"}}


def setting(**values):
    def setup(stream):
        for name, value in values.items():
            setattr(stream.codec_context, name, value)

    return {"setup": setup}


def join(folder, extension, parts, frames=20):
    paths = [
        write_video(folder / f"{at}.{extension}", frames, first=frames * at, **options)
        for at, options in enumerate(parts)
    ]
    (folder / f"joined.{extension}").write_bytes(b"".join(path.read_bytes() for path in paths))
    return folder / f"joined.{extension}"


def first_frame(path):
    return next(iter(PyAVReader(path)))


@pytest.mark.parametrize(
    ("extension", "parts"),
    [
        ("ts", [{}, {}]),
        ("ts", [{}, OTHER_PID, {}]),
        ("ts", [MPEG2, {}, MPEG2 | OTHER_PROGRAMME]),
        ("ts", [{}, LARGER, setting(pix_fmt="yuv444p10le")]),
        ("ts", [{}, {"stamps": range(90000, 90020)}]),
        ("m2ts", [{}, MPEG2]),
        ("vob", [MPEG2, MPEG2 | LARGER]),
        ("ogv", [VP8, VP8 | LARGER]),
        ("h264", [{}, LARGER]),
    ],
)
def test_joined_recordings_are_one_video(tmp_path, monkeypatch, extension, parts):
    parts = [part | {"paint": busy_picture} for part in parts]
    reader = PyAVReader(join(tmp_path, extension, parts))
    for block_bytes in (joins.BLOCK_BYTES, 101):  # the second cuts through headers
        monkeypatch.setattr(joins, "BLOCK_BYTES", block_bytes)
        assert (numbers_and_times(reader), reader.damage) == (counting(20 * len(parts)), None)


@pytest.mark.parametrize("extension", ["mp4", "flv"])
def test_a_joined_file_that_cannot_be_read_is_reported(tmp_path, extension):
    reader = PyAVReader(join(tmp_path, extension, [{}, {}]))
    assert numbers_and_times(reader) == counting(20)
    assert "the video after byte" in reader.damage


def test_the_shape_follows_a_change_of_pixel_shape(tmp_path):
    parts = [setting(sample_aspect_ratio=Fraction(ratio)) for ratio in (1, 2)]
    frames = list(PyAVReader(join(tmp_path, "ts", parts, frames=40)))
    assert (frames[0].aspect, frames[-1].aspect) == (1.75, 3.5)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", SHORT_GROUPS),
        ("fragments.mp4", SHORT_GROUPS | {"muxing": {"movflags": "frag_keyframe+empty_moov"}}),
        ("a.mkv", SHORT_GROUPS),
        ("a.ts", SHORT_GROUPS),
        ("a.flv", SHORT_GROUPS),
        ("a.avi", {"codec": "mpeg4"}),
        ("a.mpg", {"codec": "mpeg2video"}),
    ],
)
def test_frames_after_a_damaged_stretch_keep_their_times(tmp_path, name, options):
    """The stretch is 16 s long: more than a jump of a broadcast's clock that is believed."""
    video = write_video(tmp_path / name, 200, rate=5, paint=busy_picture, **options)
    whole = video.read_bytes()
    start, length = len(whole) // 4, len(whole) * 2 // 5
    for filling in (bytes(length), np.random.default_rng(0).bytes(length)):
        video.write_bytes(whole[:start] + filling + whole[start + length :])
        reader = PyAVReader(video)
        found = numbers_and_times(reader)
        assert found[:30] + found[-30:] == [(n, n / 5) for n in (*range(30), *range(170, 200))]
        assert reader.damage.startswith("is damaged")


def test_lost_first_frames_do_not_shift_the_rest(tmp_path):
    video = write_video(tmp_path / "a.mp4", 60, paint=busy_picture, **SHORT_GROUPS)
    data = bytearray(video.read_bytes())
    start = data.index(b"mdat") + 4
    data[start : start + len(data) // 4] = bytes(len(data) // 4)
    video.write_bytes(data)
    assert numbers_and_times(PyAVReader(video))[-20:] == counting(60)[-20:]


def test_a_cut_off_file_with_only_an_overall_length_says_so(tmp_path):
    video = write_video(tmp_path / "a.mkv", 100, paint=busy_picture)
    data = video.read_bytes().replace(b"DURATION", b"UNHEEDED")
    video.write_bytes(data[: len(data) // 2])
    reader = PyAVReader(video)
    assert numbers_and_times(reader)[:20] == counting(20)
    assert "of 4.0 s are readable" in reader.damage


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "size"),
    [
        ("a.dv", "dvvideo", "yuv420p", (720, 576)),
        ("a.avi", "mjpeg", "yuvj422p", None),
        ("a.avi", "msvideo1", "rgb555le", None),
        ("a.wmv", "wmv2", "yuv420p", None),
        ("a.flv", "flv", "yuv420p", None),
        ("a.3gp", "h263", "yuv420p", (176, 144)),
        ("a.rm", "rv20", "yuv420p", None),
        ("a.gif", "gif", "rgb8", None),
        ("a.mov", "qtrle", "argb", None),
        ("a.mov", "prores", "yuv422p10le", None),
        ("a.mkv", "ffv1", "gray16le", (223, 127)),
        ("a.m2v", "mpeg2video", "yuv420p", None),
        ("a.y4m", "rawvideo", "yuv420p", None),
    ],
)
def test_old_and_rare_codecs(tmp_path, name, codec, pixels, size):
    video = write_video(tmp_path / name, 8, codec=codec, size=size, **setting(pix_fmt=pixels))
    reader = PyAVReader(video)
    assert (numbers_and_times(reader), reader.damage) == (counting(8), None)


@pytest.mark.parametrize("extension", ["mp4", "mkv", "ts", "flv"])
@pytest.mark.parametrize("rate", [Fraction(1, 30), 1000])
def test_very_low_and_high_frame_rates(tmp_path, extension, rate):
    reader = PyAVReader(write_video(tmp_path / f"a.{extension}", 12, rate=rate))
    assert numbers_and_times(reader) == [(n, float(n / rate)) for n in range(12)]
    assert reader.damage is None


@pytest.mark.parametrize("extension", ["mp4", "mkv", "ts", "wmv", "nut"])
@pytest.mark.parametrize("short", [1, 10])
def test_the_longest_stream_is_used(tmp_path, extension, short):
    with av.open(str(tmp_path / f"a.{extension}"), "w") as container:
        streams = [container.add_stream("mpeg4", 25, width=224, height=128) for _ in range(2)]
        for stream, numbers in zip(streams, (range(500, 500 + short), range(40)), strict=True):
            for at, number in enumerate(numbers):
                frame = av.VideoFrame.from_ndarray(picture(number), "rgb24")
                frame.pts = at
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
    assert numbers_and_times(PyAVReader(tmp_path / f"a.{extension}")) == counting(40)


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_turns_and_mirrors_are_undone(tmp_path, degrees, mirrored):
    def turn(stream):
        stream.set_display_rotation(degrees, hflip=mirrored)

    shown = first_frame(write_video(tmp_path / "a.mp4", 1, first=5, setup=turn)).render(224, 224)
    assert number_shown(np.rot90(shown[:, ::-1] if mirrored else shown, -degrees // 90)) == 5


def test_an_interlaced_picture_is_not_combed(tmp_path):
    def two_fields(number, colour, size):
        pixels = picture(number, "white", size)
        pixels[1::2] = 0
        return pixels

    options = {"size": (720, 576), "options": {"flags": "+ildct"}, "paint": two_fields}
    shown = first_frame(write_video(tmp_path / "a.mp4", 1, **options)).render(224, 224)
    assert np.ptp(shown[50:200]) < 20


@pytest.mark.parametrize(
    ("transfer", "signal", "shown"),
    [
        (16, (97, 97, 97), (108, 108, 108)),  # PQ's 18% grey, 26 nits
        (18, (97, 97, 97), (108, 108, 108)),  # HLG's
        (16, (192, 192, 192), (255, 255, 255)),  # 1,000 nits
        (16, (105, 58, 36), (150, 0, 0)),  # BT.709's red at 57 nits
    ],
)
def test_hdr_is_tone_mapped(tmp_path, transfer, signal, shown):
    tags = setting(pix_fmt="rgb24", color_trc=transfer, color_primaries=9)
    video = write_video(tmp_path / "a.mp4", [(signal, 1)], codec="libx264rgb", **tags)
    assert first_frame(video).render(32, 32)[16, 16].tolist() == pytest.approx(shown, abs=16)


@pytest.mark.parametrize("width", [224, 112])
@pytest.mark.parametrize("yuv", [(230, 240, 240), (20, 16, 16), (120, 16, 240), (120, 240, 16)])
def test_deep_hdr_colours_do_not_wrap_around_at_an_unchanged_height(yuv, width):
    planes = np.repeat(np.array(yuv, np.uint8), [224 * 128, 112 * 64, 112 * 64])
    frame = av.VideoFrame.from_ndarray(planes.reshape(-1, 224), "yuv420p")
    frame = frame.reformat(format="yuv420p10le")
    frame.colorspace, frame.color_primaries, frame.color_trc = 9, 9, 16
    same, other = (Renderer().render(frame, width, height)[64, 64] for height in (128, 130))
    assert same.tolist() == pytest.approx(other.tolist(), abs=2)


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_is_not_followed(tmp_path, text):
    write_video(tmp_path / "other.ts", 5)
    (tmp_path / "a.mp4").write_text(text)
    with pytest.raises(DecodeError, match="cannot be opened"):
        list(PyAVReader(tmp_path / "a.mp4"))


@pytest.mark.parametrize("name", ["-i.ts", "a:b#c%02d.MP4", "a\nb.ts", os.fsdecode(b"\xe9.mp4")])
def test_a_name_is_only_a_name(tmp_path, name):
    video = write_video(tmp_path / f"a{name[name.index('.') :]}", 20).rename(tmp_path / name)
    assert numbers_and_times(PyAVReader(video)) == counting(20)


@pytest.mark.parametrize(
    ("name", "count", "seconds", "aspect"),
    [
        ("rot90.mp4", 100, 4, 240 / 320),
        ("anamorphic.mp4", 25, 1, 16 / 9),
        ("h264_10bit.mp4", 25, 1, 4 / 3),
        ("yuv444.mp4", 25, 1, 4 / 3),
        ("interlaced.mp4", 50, 2, 4 / 3),
        ("crop_530.mp4", 10, 0.4, 1280 / 530),
        ("oneframe.mp4", 1, 0.04, 4 / 3),
        ("audio_longer.mkv", 100, 4, 4 / 3),
        ("truncated_tail.mp4", 58, 2.32, 4 / 3),
    ],
)
def test_awkward_samples_have_their_length_and_shape(sample_data, name, count, seconds, aspect):
    reader = PyAVReader(sample_data / "awkward-videos" / name)
    *_, last = frames = list(reader)
    found = len(frames), last.time + last.duration, last.aspect
    assert found == pytest.approx((count, seconds, aspect))
    assert bool(reader.damage) == ("truncated" in name)


def test_the_hdr_sample_is_not_washed_out(sample_data):
    frame = first_frame(sample_data / "awkward-videos" / "hdr_pq.mp4")
    red, green, blue = frame.render(224, 224)[150, 15]
    assert red > 180 > 40 > max(green, blue)


@pytest.mark.parametrize("name", ["empty.mp4", "truncated_nomoov.mp4", "audio_with_cover.m4a"])
def test_awkward_samples_that_are_no_videos(sample_data, name):
    with pytest.raises(DecodeError, match=r"cannot be opened|has no video stream"):
        list(PyAVReader(sample_data / "awkward-videos" / name))
