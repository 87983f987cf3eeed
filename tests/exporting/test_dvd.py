"""A DVD title is one video, though its files are cut in the middle of frames."""

import hashlib
from pathlib import Path

import numpy as np
import opentimelineio as otio
import pytest

import shotseek
from shotseek.extractors.decoders.decord import DecordReader
from shotseek.extractors.decoders.pyav import PyAVReader
from shotseek.pipeline.common.digests import file_sha256, file_stamp
from shotseek.pipeline.sources.files import list_source
from tests.exporting.test_cutting import BEEP, cut, numbers, sound_of
from tests.extractors.test_decoders import counting, needs_decord, numbers_and_times
from tests.support.runs import run_index
from tests.support.videos import busy_picture, write_video

NAMES = ("VTS_01_1.VOB", "vts_01_2.vob", "VTS_01_3.Vob")
SECTOR = 2048


@pytest.fixture(scope="module")
def whole(ffmpeg, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dvd")
    inputs = (
        "-i",
        write_video(folder / "a.mp4", 75, paint=busy_picture),
        "-f",
        "lavfi",
        "-i",
        BEEP,
    )
    codecs = ("-c:v", "mpeg2video", "-g", 12, "-bf", 2, "-q:v", 2, "-c:a", "ac3", "-ar", 48000)
    ffmpeg(*inputs, *codecs, "-f", "dvd", folder / "a.vob")
    return folder / "a.vob"


@pytest.fixture
def title(whole, tmp_path):
    (folder := tmp_path / "in/a|b/VIDEO_TS").mkdir(parents=True)
    content = whole.read_bytes()
    size = (len(content) // SECTOR // 3 + 1) * SECTOR
    for number, name in enumerate(NAMES):
        (folder / name).write_bytes(content[number * size : (number + 1) * size])
    (folder / "VTS_01_0.VOB").write_bytes(content)
    return folder / NAMES[0]


def test_every_frame_is_read(title):
    assert numbers_and_times(reader := PyAVReader(title)) == counting(75)
    assert reader.damage is None


@needs_decord
def test_decord_reads_it_as_it_would_one_file(title, whole):
    assert numbers_and_times(DecordReader(title)) == numbers_and_times(DecordReader(whole))


def test_its_hash_and_stamp_cover_every_file(title, whole):
    assert file_sha256(title) == hashlib.sha256(whole.read_bytes()).hexdigest()
    before = file_stamp(title)
    title.with_name(NAMES[2]).write_bytes(b"other")
    assert file_stamp(title) != before


def test_a_menu_is_passed_over_and_a_gap_starts_another_video(title):
    listing = list_source(title.parent)
    assert (listing.paths, list(listing.passed_over)) == ([title], ["VTS_01_0.VOB"])
    title.with_name(NAMES[1]).rename(title.with_name("VTS_02_1.VOB"))
    found = [path.name for path in list_source(title.parent).paths]
    assert found == [NAMES[0], NAMES[2], "VTS_02_1.VOB"]


def test_a_clip_runs_across_the_seams_with_its_sound(title, whole, tmp_path):
    clip = cut(title, (0.4, 2.8), tmp_path / "a.mp4")
    assert numbers(clip) == [*range(10, 70)]
    loud = np.flatnonzero(np.abs(sound_of(clip)) > 0.3) / 48000 + 0.4
    assert (loud[0], loud[-1]) == pytest.approx((2.2, 2.4), abs=0.02)


def test_indexing_previews_and_timelines(title, weights, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOTSEEK_CACHE", str(tmp_path / "cache"))
    options = {"backbones": ["number"], "shots": "whole", "weights": str(weights())}
    summary = run_index(tmp_path / "in", tmp_path / "store", **options)
    assert (summary.videos, summary.failed, summary.damaged) == (1, [], [])
    store, shot = shotseek.open(tmp_path / "store"), "a|b/VIDEO_TS/VTS_01_1"
    assert numbers(store.preview(shot)) == [*range(75)]
    store.export([shot], tmp_path / "a.otio")
    clips = otio.adapters.read_from_file(str(tmp_path / "a.otio")).tracks[0]
    assert ([clip.name for clip in clips], clips.duration().value) == ([*NAMES], 75)
    for clip in clips[1:]:  # each starts where the file, opened alone, starts
        first = numbers(Path(clip.media_reference.target_url))[0]
        assert (clip.source_range.start_time.value, clip.range_in_parent().start_time.value) == (
            0,
            first,
        )
    title.with_name(NAMES[2]).unlink()
    with pytest.raises(shotseek.NotFoundError, match="has changed"):
        store.export([shot], tmp_path / "clips")
