import subprocess

import pytest

from shotseek.extractors import vitals
from shotseek.extractors.errors import DecodeError
from shotseek.extractors.text.cues import Cue, Track
from shotseek.extractors.text.tracks import read_tracks
from tests.support.videos import write_video

CUES = [Cue(0.5, 1.5, "Grüße, aus Köln"), Cue(3, 3.5, "bye")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tracks")
    write_video(folder / "plain.mp4", 100)
    (folder / "de.srt").write_text(
        "1\n00:00:00,500 --> 00:00:01,500\n<i>Grüße</i>, aus\nKöln\n\n"
        "2\n00:00:03,000 --> 00:00:03,500\nbye\n",
        encoding="utf-8",
    )
    (folder / "en.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\n<script> a < b\n")
    return folder


def mux(folder, name, options):
    command = f"ffmpeg -v error -i plain.mp4 -i de.srt {options} -c:v copy {name}"
    subprocess.run(command.split(), cwd=folder, check=True)
    return folder / name


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "mov_text"), ("a.mkv", "srt"), ("b.mkv", "ass"), ("c.mkv", "webvtt")],
)
def test_each_codec_gives_plain_words(folder, name, codec):
    path = mux(folder, name, f"-c:s {codec} -metadata:s:s language=ger -timecode 01:00:00:00")
    with vitals.doing(path):
        assert read_tracks(path) == [Track(CUES, "de")]
        assert vitals.steps[path] >= len(CUES)


@pytest.mark.parametrize(("name", "codec"), [("late.mp4", "mov_text"), ("late.mkv", "srt")])
def test_times_count_from_the_first_frame(folder, name, codec):
    path = mux(folder, name, f"-c:s {codec} -output_ts_offset 600")
    assert read_tracks(path) == [Track(CUES)]


def test_the_default_track_comes_first(folder):
    options = "-i en.srt -map 0 -map 1 -map 2 -c:s copy -disposition:s:0 0 -disposition:s:1 default"
    tracks = read_tracks(mux(folder, "two.mkv", options))
    assert [track.cues for track in tracks] == [[Cue(1, 2, "<script> a < b")], CUES]


def test_a_file_that_is_cut_short_gives_what_is_left(folder):
    path = mux(folder, "cut.mkv", "-c:s srt")
    data = path.read_bytes()
    path.write_bytes(data[: data.index(b"bye") - 20])
    assert read_tracks(path) == [Track(CUES[:1])]


def test_files_with_no_track(folder):
    assert read_tracks(folder / "plain.mp4") == []
    with pytest.raises(DecodeError, match="not in a video format"):
        read_tracks(folder / "de.srt")
