"""A clip must show the frames that the indexer took for the shot, with their sound."""

from fractions import Fraction

import av
import numpy as np
import pytest

import shotseek
from shotseek.extractors.decoders.pyav import PyAVReader
from shotseek.extractors.frames import Span
from shotseek.pipeline.exporting import cutting
from shotseek.pipeline.exporting.footage import Footage, open_footage
from tests.extractors.test_awkward_videos import LARGER, MPEG2, first_frame, join
from tests.support.videos import busy_picture, number_shown, scenery, write_video

pytestmark = pytest.mark.usefixtures("ffmpeg")
GROUPS = {"g": "12", "preset": "veryfast"}
OPEN_GROUPS = GROUPS | {"x264-params": "open-gop=1:b-adapt=0:bframes=3:scenecut=0"}
BEEP = "aevalsrc='sin(4000*t)*between(t,2.2,2.4)':d=3"


def cut(path, span, out):
    with open_footage(path) as footage:
        cutting.cut(footage, Span(*span), out, cutting.Quality(16, "ultrafast"))
    return out


def numbers(path):
    return [number_shown(frame.render(224, 128)) for frame in PyAVReader(path)]


def sound_of(path):
    with av.open(path) as container:
        return np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])


def span_of(path, first, stop):
    frames = [(frame.time, frame.duration) for frame in PyAVReader(path)]
    return frames[first][0], sum(frames[stop - 1])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("open.mp4", {"options": OPEN_GROUPS, "rate": Fraction(30000, 1001)}),
        ("open.mkv", {"options": OPEN_GROUPS, "rate": Fraction(24000, 1001)}),
        ("late.mp4", {"options": GROUPS, "stamps": range(77, 137)}),
        ("edit-list.mp4", {"options": GROUPS, "stamps": range(-5, 55)}),
        ("late.ts", {"options": GROUPS, "stamps": range(9000, 9060)}),
        ("b-frames.avi", {"options": GROUPS}),
        ("-i concat:a|b %d 'x'.mpg", MPEG2),
    ],
)
def test_a_clip_has_exactly_the_shots_frames(tmp_path, name, options):
    path = write_video(tmp_path / name, 60, **options)
    clip = cut(path, span_of(path, 35, 47), tmp_path / "-y pipe:1 %d.mp4")
    assert numbers(clip) == numbers(path)[35:47]
    with av.open(clip) as container:
        assert container.streams.video[0].average_rate == options.get("rate", 25)


@pytest.mark.parametrize(("extension", "parts"), [("ts", [MPEG2, LARGER]), ("mkv", [{}, {}])])
def test_time_runs_on_across_joined_recordings(tmp_path, extension, parts):
    path = join(tmp_path, extension, [part | {"paint": busy_picture} for part in parts], 40)
    assert numbers(cut(path, span_of(path, 55, 62), tmp_path / "a.mp4")) == numbers(path)[55:62]


def test_a_clip_that_cannot_be_sought_is_not_frozen_after_another(tmp_path):
    """An edit list hides the key frame that the second clip needs."""
    path = write_video(tmp_path / "a.mp4", 40, options={"g": "99"}, stamps=range(-5, 35))
    with open_footage(path) as footage:
        for span in (Span(0, 0.2), Span(0.8, 1)):
            cutting.cut(footage, span, tmp_path / "b.mp4", cutting.Quality(16, "ultrafast"))
    assert numbers(tmp_path / "b.mp4") == numbers(path)[20:25]


def test_a_held_frame_stays_for_as_long(tmp_path):
    path = write_video(tmp_path / "a.mp4", 40, stamps=[*range(30), *range(33, 43)])
    assert numbers(cut(path, (1.12, 1.4), tmp_path / "b.mp4")) == [28, 29, 29, 29, 29, 30, 31]


def test_only_a_file_with_an_index_is_sought_and_others_are_read_once(tmp_path, monkeypatch):
    passes, read = [], PyAVReader.__iter__
    monkeypatch.setattr(PyAVReader, "__iter__", lambda self: passes.append(1) or read(self))
    for name, expected in (("a.mp4", 0), ("a.ts", 1)):
        footage = Footage(write_video(tmp_path / name, 60, options=OPEN_GROUPS))
        for span, first in ((Span(1, 1.2), 25), (Span(2, 2.2), 50)):
            frames = footage.frames(span, footage.can_seek(span))
            assert [round(frame.time * 25) for frame in frames] == [*range(first, first + 5)]
        assert len(passes) == expected


@pytest.mark.parametrize(
    ("arguments", "size"),
    [
        ("-c copy", (128, 224)),
        ("-vf setsar=2", (448, 128)),
        ("-vf scale=out_range=pc:out_color_matrix=bt709 -color_range pc -colorspace 1", (224, 128)),
        ("-vf scale=out_color_matrix=smpte240m -colorspace smpte240m", (224, 128)),
        ("-c:v mjpeg", (224, 128)),
        ("-c:v png", (224, 128)),
        ("-c:v png -pix_fmt gray", (224, 128)),
        ("-flags +ildct", (224, 128)),
        ("-vf scale=225:129,setsar=1 -pix_fmt yuv444p10le", (224, 128)),
        (
            "-pix_fmt yuv420p10le -color_trc smpte2084 -color_primaries bt2020 "
            "-colorspace bt2020nc -vf eq=saturation=2",
            (224, 128),
        ),
    ],
    ids=["turned", "anamorphic", "full", "240m", "jpeg", "rgb", "grey", "fields", "odd", "hdr"],
)
def test_a_clip_looks_as_the_indexer_saw_it(ffmpeg, tmp_path, arguments, size):
    turn = (lambda stream: stream.set_display_rotation(90)) if size[0] < size[1] else None
    plain = write_video(tmp_path / "plain.mp4", [("red", 3)], first=1234, setup=turn)
    ffmpeg("-i", plain, *arguments.split(), path := tmp_path / "a.mp4")
    clip = cut(path, (0, 0.12), tmp_path / "b.mp4")
    expected, found = (first_frame(each).render(64, 64).astype(int) for each in (path, clip))
    assert np.abs(found - expected).mean() < 3
    with av.open(clip) as container:
        [stream] = container.streams
        assert (stream.name, stream.pix_fmt) == ("h264", "yuv420p")
        assert (stream.width, stream.height) == size


@pytest.mark.parametrize(("size", "matrix"), [((224, 128), 6), ((1280, 130), 1)])
def test_only_the_encoder_changes_ordinary_video(tmp_path, size, matrix):
    path = write_video(tmp_path / "a.mp4", 2, size=size, paint=scenery)
    with open_footage(path) as footage:
        cutting.cut(footage, Span(0, 0.04), tmp_path / "b.mp4", cutting.Quality(0, "ultrafast"))
    with av.open(path) as source, av.open(tmp_path / "b.mp4") as clip:
        before, after = (next(each.decode(video=0)) for each in (source, clip))
        assert (after.colorspace, after.color_range) == (matrix, 1)
        assert np.array_equal(before.to_ndarray(), after.to_ndarray())


@pytest.mark.parametrize("extension", ["mp4", "mkv", "ts", "nut"])
@pytest.mark.parametrize("picture_delay", [0, 0.4])
def test_sound_stays_in_step_and_the_longest_stream_is_taken(
    ffmpeg, tmp_path, extension, picture_delay
):
    short, long = (write_video(tmp_path / f"{n}.mp4", n, first=n, options=GROUPS) for n in (9, 90))
    inputs = ("-i", short, "-itsoffset", picture_delay, "-i", long, "-f", "lavfi", "-i", BEEP)
    maps = ("-map", 0, "-map", 1, "-map", 2, "-c:v", "copy", "-c:a", "aac")
    ffmpeg(*inputs, *maps, "-output_ts_offset", 7, path := tmp_path / f"a.{extension}")
    clip = cut(path, (1.6, 3.2), tmp_path / "b.mp4")
    assert numbers(clip) == [*range(130, 170)]
    samples = sound_of(clip)
    loud = np.flatnonzero(np.abs(samples) > 0.3) / 48000 + 1.6 + picture_delay
    assert (loud[0], loud[-1]) == pytest.approx((2.2, 2.4), abs=0.01)
    assert len(samples) / 48000 == pytest.approx(1.6, abs=0.03)  # though the file's sound ends


def test_a_shot_after_the_sounds_end_is_silent(ffmpeg, tmp_path):
    inputs = ("-i", write_video(tmp_path / "a.mp4", 100, options=GROUPS), "-f", "lavfi")
    ffmpeg(*inputs, "-i", "sine=d=0.5", "-c:v", "copy", path := tmp_path / "a.mkv")
    samples = sound_of(cut(path, (3, 4), tmp_path / "b.mp4"))
    assert (len(samples) / 48000, samples.any()) == (pytest.approx(1, abs=0.03), False)


@pytest.mark.parametrize(("channels", "layout"), [(1, "mono"), (5, "5.1"), (12, "stereo")])
def test_any_number_of_channels_gives_a_common_layout(ffmpeg, tmp_path, channels, layout):
    inputs = ("-i", write_video(tmp_path / "a.mp4", 10), "-f", "lavfi")
    tone = f"aevalsrc={'|'.join(['sin(900*t)/2'] * channels)}:d=0.4"
    ffmpeg(*inputs, "-i", tone, "-c:v", "copy", "-c:a", "pcm_s16le", path := tmp_path / "a.mov")
    with av.open(clip := cut(path, (0, 0.4), tmp_path / "b.mp4")) as container:
        assert container.streams.audio[0].layout.name == layout
    assert sound_of(clip).std() == pytest.approx(0.5**1.5, abs=0.03)


def test_a_playlist_is_not_followed(tmp_path):
    write_video(tmp_path / "other.mp4", 5)
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(shotseek.InputError, match=r"a\.mp4 cannot be opened: it is not in a video"):
        cut(tmp_path / "a.mp4", (0, 0.1), tmp_path / "b.mp4")


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "needs the program ffmpeg"),
        ("/usr/bin/seq 200000 >&2; echo no room >&2; exit 1", "could not cut .*no room$"),
        ("exec /bin/sleep 600", "it took over"),
    ],
    ids=["missing", "talkative", "stuck"],
)
def test_trouble_with_ffmpeg_is_reported(tmp_path, monkeypatch, script, message):
    if script:
        (tmp_path / "ffmpeg").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "ffmpeg").chmod(0o755)
    if "over" in message:
        monkeypatch.setattr(cutting, "PATIENCE_SECONDS", 0)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(shotseek.ShotseekError, match=message):
        cut(write_video(tmp_path / "a.mp4", 5), (0, 0.2), tmp_path / "b.mp4")
