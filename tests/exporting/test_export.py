import csv
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import numpy as np
import opentimelineio as otio
import pytest
from PIL import Image

import shotseek
from shotseek.pipeline.exporting import cutting, previews, sheet
from shotseek.pipeline.exporting.cache import FileCache
from tests.exporting.test_cutting import BEEP, numbers
from tests.support.videos import COLOURS, write_video

FORMULA = '=cmd|"a, b";-é'
SHOTS = ["trip/day 1_2", f"{FORMULA}_1", "trip/day 1_1"]


@pytest.fixture(scope="module")
def store(index, trained, ffmpeg, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    scenes = [("red", 30), ("green", 20), ("blue", 25)]
    silent = write_video(folder / "silent.mp4", scenes, rate=Fraction(30000, 1001))
    (folder / "in/trip").mkdir(parents=True)
    sound = ("-f", "lavfi", "-i", BEEP, "-c:v", "copy", "-timecode", "01:00:00;00")
    ffmpeg("-i", silent, *sound, folder / "in/trip/day 1.mov")
    write_video(folder / f"in/{FORMULA}.avi", [("yellow", 10)], first=500)
    index(folder / "in", folder / "store", models=trained.model)
    return folder / "store"


@pytest.fixture
def opened(store, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOTSEEK_CACHE", str(tmp_path / "cache"))
    return shotseek.open(store)


@pytest.fixture
def offline(store):
    (store.parent / "in").rename(store.parent / "away")
    yield
    (store.parent / "away").rename(store.parent / "in")


@pytest.mark.usefixtures("offline")
def test_csv_keeps_formulas_as_text(opened, store, tmp_path):
    opened.export(SHOTS, tmp_path / "a.CSV")
    with (tmp_path / "a.CSV").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["shot"] for row in rows] == [SHOTS[0], f"'{SHOTS[1]}", SHOTS[2]]
    assert rows[1]["video"] == f"'{FORMULA}"
    key = rows[0]["key"]
    assert key.removeprefix("'") == opened.shot(SHOTS[0]).key
    expected = ["1", SHOTS[0], "trip/day 1", "1.001", "1.668", "0.0"]
    expected += [f"{store.parent}/in/trip/day 1.mov", "", key]
    assert [*rows[0].values()] == [*expected, "01:00:01;00", "01:00:01;20", "29.97"]


@pytest.mark.usefixtures("offline")
@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.run"])
def test_what_was_exported_can_be_picked_again(opened, tmp_path, name):
    opened.export(SHOTS, tmp_path / name)
    assert [hit.shot for hit in opened.picks(tmp_path / name)] == SHOTS


def test_an_evaluator_finds_picks_in_their_order(opened, tmp_path):
    opened.export(SHOTS, tmp_path / "run", "trec", topic="661", tag="by hand")
    (tmp_path / "qrels").write_text("1661 0 trip/day%201_1 1")
    assert shotseek.evaluate(tmp_path / "qrels", tmp_path / "run").mean["mAP"] == 1 / 3


def test_the_command_exports_a_search_named_shots_or_a_saved_search(cli, store, tmp_path):
    def exported(*arguments):
        out = ("--out", tmp_path / "a.json", "--overwrite")
        assert cli("export", "--store", store, *out, *arguments).out.startswith("Exported ")
        return json.loads((tmp_path / "a.json").read_text())["hits"]

    search = ("red", "--then", "blue", "-k", 1)
    saved = cli("search", "--store", store, *search, "--json")
    assert exported(*search) == saved.json()["hits"]
    (tmp_path / "saved").write_text(saved.out)
    hits = exported("--shot", SHOTS[1], "--picks", tmp_path / "saved")
    assert [hit["shot"] for hit in hits] == [SHOTS[1], "trip/day 1_1", "trip/day 1_3"]
    picked = ("--shot", SHOTS[0], "--store", store, "--out", tmp_path / "b.csv")
    for searching in (["red"], ["-k", 10], ["--theta", 0]):
        assert "but not both" in cli("export", *searching, *picked).err
    assert len(exported("--like", SHOTS[0])) == 4


def test_overwriting_keeps_a_link_and_who_may_read(opened, tmp_path):
    (real := tmp_path / "real").write_text("old")
    real.chmod(0o600)
    (link := tmp_path / "a.run").symlink_to(real)
    assert opened.export(opened.shot(SHOTS[0]), link, overwrite=True).files == [str(link)]
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o600)
    assert real.read_text().startswith("1 0 trip/day%201_2 1 ")


def test_a_file_that_appears_during_an_export_is_kept(opened, tmp_path, monkeypatch):
    theirs = tmp_path / "001_trip_day_1_2.mp4"
    monkeypatch.setattr(cutting, "cut", lambda *given: theirs.write_text("mine"))
    with pytest.raises(shotseek.InputError, match="exists"):
        opened.export(SHOTS[0], tmp_path, "clips")
    assert theirs.read_text() == "mine"


@pytest.mark.parametrize(("name", "format"), [("a.pdf", "sheet"), ("a.mp4", "clips")])
def test_a_name_that_would_mislead_is_refused(opened, tmp_path, name, format):
    with pytest.raises(shotseek.InputError, match=f"not '{name}'"):
        opened.export(SHOTS, tmp_path / name, format)


@pytest.mark.parametrize(
    "text",
    [
        "# mine\r\ntrip/day 1_2\r\n\r\n  trip/day 1_1  ",
        '\ufeffShot\n"trip/day 1_2"\ntrip/day 1_1,,\n',
        'My picks;\n\nNote;Shot ID\n"two\nlines";trip/day 1_2\n;\nx; trip/day 1_1\n',
        "rank\tSHOT\n1\ttrip/day 1_2\n2\ttrip/day 1_1",
        '["trip/day 1_2", {"shot": "trip/day 1_1"}]',
    ],
)
def test_picks_as_people_save_them(opened, tmp_path, text):
    (tmp_path / "picks").write_bytes(text.encode())
    assert [hit.shot for hit in opened.picks(tmp_path / "picks")] == SHOTS[::2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "names no shot"),
        ("trip/day 1_2\ntrip/day 1_9", "line 2: the store has no shot 'trip/day 1_9'"),
        ("title\nrank,shot\n1,trip/day 1_2\n2", "line 4: the column shot is empty"),
        ('rank,shot\n1,"trip', "line 2: unexpected end of data"),
        ("shot,shot\na,b", "line 1: expected one column named shot"),
        ('{"hits":\n[', "line 2: this is not JSON"),
        ('{"hits": [3]}', "hit 1: expected an id"),
        ("{}", "should hold a list"),
    ],
)
def test_bad_picks_are_refused(opened, tmp_path, text, message):
    (tmp_path / "picks").write_text(text)
    with pytest.raises(shotseek.InputError, match=f"picks.* {message}"):
        opened.picks(tmp_path / "picks")


def test_a_timeline_counts_frames_at_each_files_rate_from_its_timecode(opened, store, tmp_path):
    opened.export(SHOTS, tmp_path / "cut.otio")
    picture, sound = otio.adapters.read_from_file(str(tmp_path / "cut.otio")).tracks
    hour = 107_892  # frames, in drop-frame timecode
    ranges = [(each.start_time, each.duration) for each in (c.source_range for c in picture)]
    assert [(start.value, length.value, start.rate) for start, length in ranges] == [
        (hour + 30, 20, pytest.approx(30000 / 1001)),
        (0, 10, 25),
        (hour, 30, pytest.approx(30000 / 1001)),
    ]
    whole = picture[0].available_range()
    assert (whole.start_time.value, whole.duration.value) == (hour, 75)
    url = picture[1].media_reference.target_url
    assert url == f"{store.parent}/in/{FORMULA}.avi"
    assert [each.schema_name() for each in sound] == ["Clip", "Gap", "Clip"]
    assert [each.duration() for each in sound] == [each.duration() for each in picture]


@pytest.mark.usefixtures("offline")
def test_a_sheet_shows_the_thumbnails_in_order(opened, tmp_path):
    opened.export(SHOTS * 2, tmp_path / "a.png")
    pixels = np.asarray(Image.open(tmp_path / "a.png"))
    across, down = pixels.shape[1] // sheet.COLUMNS, pixels.shape[0] // 2
    found = [pixels[n // 5 * down + 100, n % 5 * across + 100] for n in range(7)]
    expected = [COLOURS[name] for name in ("green", "yellow", "red") * 2] + [(255, 255, 255)]
    assert np.array(found) == pytest.approx(np.array(expected), abs=8)
    with pytest.raises(shotseek.InputError, match="1,000 shots at most"):
        opened.export(SHOTS * 400, tmp_path / "b.png")


def test_clips_are_named_in_order(opened, tmp_path):
    files = [Path(file) for file in opened.export(SHOTS, tmp_path / "new/clips").files]
    assert files == sorted((tmp_path / "new/clips").glob("*.mp4"))
    assert [file.name for file in files[:2]] == ["001_trip_day_1_2.mp4", "002__cmd_a_b_-é_1.mp4"]
    assert [*map(numbers, files)] == [[*range(30, 50)], [*range(500, 510)], [*range(30)]]


def test_a_failed_export_leaves_things_as_they_were(opened, tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("mine")
    monkeypatch.setattr(cutting, "FULL", cutting.Quality(16, "no such preset"))
    for shots, name, message in (
        (SHOTS, "a.csv", "exists: choose another name"),
        (SHOTS, "a.csv/b.csv", "is not a folder"),
        (SHOTS, "a.xlsx", "tells no format"),
        ([], "b.csv", "no shots to export"),
        ([*SHOTS, "x"], "b.csv", "has no shot 'x'"),
        (SHOTS, "clips", "ffmpeg could not cut"),
    ):
        with pytest.raises(shotseek.ShotseekError, match=message):
            opened.export(shots, tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_touched_video_is_cut_and_a_changed_one_is_not(opened, store, tmp_path):
    video = store.parent / f"in/{FORMULA}.avi"
    original = shutil.copy(video, tmp_path / "original")
    write_video(video, 10)
    try:
        with pytest.raises(shotseek.NotFoundError, match="has changed since it was indexed"):
            opened.preview(SHOTS[1])
    finally:
        shutil.copy(original, video)
    assert numbers(opened.preview(SHOTS[1])) == [*range(500, 510)]


def test_a_preview_is_cut_once_for_all_who_ask_and_then_needs_no_source(
    opened, monkeypatch, request
):
    cuts = []
    monkeypatch.setattr(previews, "cut", lambda *given: cuts.append(1) or cutting.cut(*given))
    with ThreadPoolExecutor(16) as threads:
        paths = list(threads.map(opened.preview, SHOTS[:2] * 8))
    assert (paths, len(cuts)) == (paths[:2] * 8, 2)
    request.getfixturevalue("offline")
    assert numbers(opened.preview(SHOTS[0])) == [*range(30, 50)]


def test_files_that_were_not_asked_for_lately_make_room(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOTSEEK_CACHE", str(tmp_path))
    cache, written = FileCache("files", ".bin", most_bytes=3_500_000, spared_seconds=0), []

    def ask(name):
        return cache.file(name, lambda out: written.append(name) or out.write_bytes(bytes(10**6)))

    a, *_ = map(ask, "abcad")
    ask("e")
    assert sorted(path.stem for path in a.parent.glob("*.bin")) == ["a", "d", "e"]
    a.unlink()
    assert (ask("a").exists(), written) == (True, [*"abcdea"])


def test_a_file_that_was_just_handed_out_stays_though_the_cache_is_full(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOTSEEK_CACHE", str(tmp_path))
    cache = FileCache("files", ".bin", most_bytes=1, spared_seconds=3600)
    old, again = (cache.file(name, lambda out: out.write_text("12")) for name in "ab")
    for path in (old, again):
        os.utime(path, (0, 0))
    handed = [cache.file(name, lambda out: out.write_text("12")) for name in "bcd"]
    assert sorted(old.parent.glob("*.bin")) == handed
    assert again.stat().st_mtime == 0
