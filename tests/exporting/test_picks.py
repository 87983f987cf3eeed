"""A pick means footage: it outlives names and ids, and may be edited."""

import csv
import hashlib
import io
import json
import os
import shutil
import sys
import threading
import unicodedata
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import opentimelineio as otio
import pytest
from PIL import Image

import shotseek
from shotseek.cli.printing import results_lines
from shotseek.pipeline.exporting import previews, sheet
from shotseek.pipeline.exporting.footage import Footage
from shotseek.pipeline.formats import hit_tables, picks
from shotseek.pipeline.store import shot_table
from tests.exporting.test_cutting import numbers
from tests.support.runs import run_index, unpack_release
from tests.support.videos import number_shown, write_msb, write_video

CAFE = unicodedata.normalize("NFD", "été/café")
ODD = ["a b", "a%20b", "a%20b c", "line\rend", "two\r\nlines"]
HOME = [("red", 30), ("green", 50), ("blue", 25)]


@pytest.fixture(scope="module")
def original(weights, tmp_path_factory):
    folder = tmp_path_factory.mktemp("picks")
    model = unpack_release("format-1", folder / "release") / "colours"
    write_video(folder / "in/home.mp4", HOME)
    write_video(folder / "in/ntsc.avi", HOME, first=200, rate=Fraction(30000, 1001), codec="mpeg4")
    for number, name in enumerate([CAFE, "{draft}", *ODD]):
        write_video(folder / f"in/{name}.mp4", [("yellow", 10)], first=400 + 10 * number)
    run_index(folder / "in", folder / "store", models=[str(model)], weights=str(weights()))
    return folder


@pytest.fixture
def opened(original, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOTSEEK_CACHE", str(tmp_path / "cache"))
    return shotseek.open(original / "store")


@pytest.fixture
def moved(original, tmp_path):
    """A copy of the videos in another place. `indexed()` opens a store that has taken them up."""
    videos = shutil.copytree(original / "in", tmp_path / "elsewhere")
    store = shutil.copytree(original / "store", tmp_path / "store")

    def indexed(**options):
        run_index(videos, store, **options)
        return shotseek.open(store)

    return SimpleNamespace(videos=videos, store=store, indexed=indexed)


@pytest.fixture
def keyless(monkeypatch):
    """Generations are read as format 1 wrote them."""
    load = shot_table.load_videos
    monkeypatch.setattr(
        shot_table, "load_videos", lambda folder: [replace(v, key=None) for v in load(folder)]
    )


def saved(folder, text):
    (folder / "picks").write_bytes(text.encode())
    return folder / "picks"


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def clips(store, hits, folder):
    files = store.export(hits, folder / "clips", overwrite=True).files
    return [numbers(Path(file)) for file in files]


def frame_in(jpeg):
    return number_shown(np.asarray(Image.open(io.BytesIO(jpeg))))


def test_picks_survive_a_rename_a_move_and_other_shots(opened, moved, tmp_path, ffmpeg):
    hits = [opened.shot("home_2"), opened.shot("ntsc_2")]
    assert hits[0].key == hashlib.sha256((moved.videos / "home.mp4").read_bytes()).hexdigest()[:16]
    files = [opened.export(hits, tmp_path / name).files[0] for name in ("a.csv", "a.json")]
    files.append(saved(tmp_path, "\n".join(hit.reference for hit in hits)))
    (moved.videos / "home.mp4").rename(moved.videos / "away.mp4")
    write_video(moved.videos / "home.mp4", HOME, first=900)
    frames = [[*range(30, 80)], [*range(230, 280)]]
    for mode, names in (("detect", ["away_2", "ntsc_2"]), ("whole", ["away", "ntsc"])):
        later = moved.indexed(shots=mode)
        found = [later.shot(hit) for hit in hits]
        assert [(hit.shot, hit.span) for hit in found] == [
            (name, hit.span) for name, hit in zip(names, hits, strict=True)
        ]
        assert [later.picks(file) for file in files] == [found] * 3
        assert clips(later, hits, tmp_path) == frames
        assert numbers(later.preview(hits[0].reference)) == frames[0]
        assert frame_in(later.thumbnail(hits[0])) in frames[0]
        assert later.search(like=hits[0].reference, videos="away")[0].shot == names[0]


def test_replaced_footage_is_said_to_be_gone(opened, moved, tmp_path):
    hit = opened.shot("home_2")
    opened.export(["ntsc_1", hit], tmp_path / "a.csv")
    write_video(moved.videos / "home.mp4", HOME, first=900)
    later = moved.indexed()
    assert later.shot("home_2").span == hit.span
    with pytest.raises(shotseek.NotFoundError, match="csv, line 3: the footage of home_2 is gone"):
        later.picks(tmp_path / "a.csv")
    for use in (later.preview, later.thumbnail, lambda hit: later.export(hit, tmp_path / "b.run")):
        with pytest.raises(shotseek.NotFoundError, match="is gone"):
            use(hit)


def test_footage_between_and_after_the_shots_is_found(original, weights, tmp_path, ffmpeg):
    hit = shotseek.open(original / "store").shot("home_3")
    (tmp_path / "v3c/videos/00001").mkdir(parents=True)
    shutil.copy(hit.path, tmp_path / "v3c/videos/00001/00001.mp4")
    write_msb(tmp_path / "v3c", "00001", [(0, 24), (50, 74)])
    run_index(tmp_path / "v3c", tmp_path / "store", backbones=["colour"], weights=str(weights()))
    later, gap = shotseek.open(tmp_path / "store"), replace(hit, start=1.08, end=1.2)
    assert [later.shot(each).shot for each in (gap, hit)] == ["shot00001_1", "shot00001_2"]
    assert clips(later, [gap, hit], tmp_path) == [[27, 28, 29], [*range(80, 105)]]


def test_a_generation_with_no_keys_has_those_that_can_be_proved(original, moved, request, tmp_path):
    hit = moved.indexed().shot("home_2")
    request.getfixturevalue("keyless")
    old = shotseek.open(moved.store)
    assert old.shot("home_2") == old.shot(replace(hit, shot="renamed_1")) == hit
    write_video(moved.videos / "home.mp4", HOME, first=900)
    with pytest.raises(shotseek.NotFoundError, match="has changed"):
        old.file(hit)
    hashes = json.loads((cache := moved.store / "cache/videos.json").read_text())
    cache.write_text(json.dumps({name: [stamp, "0" * 64] for name, (stamp, _) in hashes.items()}))
    assert shotseek.open(moved.store).shot("home_2").key is None
    cache.unlink()
    old = shotseek.open(moved.store)
    [edited] = old.picks(saved(tmp_path, "shot,start,end\nntsc_1,0.5,2"))
    assert edited.key == shotseek.open(original / "store").shot("ntsc_1").key is not None


@pytest.mark.parametrize(
    ("row", "shot", "said"),
    [
        ("home_2,1.2,3.2,{}/home.mp4", "home_2", ""),
        ("home.mp4_7,1.2,3.2,{}/home.mp4", "home_2", ""),
        ("home_2,1.2,3.2,/old/home.mp4", "home_2", "taken for the same file, moved"),
        ("home_2,2,3,{}/home.mp4", "home_2", "if the video was replaced since"),
        ("home_2,1,2,{}/home.mp4", None, "now lasts from 1.2 to 3.2 s"),
        ("home_2,2,3,/old/home.mp4", None, "was picked from /old/home.mp4"),
        ("home_2,1.2,3.2,{}/home.mov", None, "was picked from"),
    ],
)
def test_a_pick_with_no_key_is_checked_by_its_path_and_times(
    original, cli, tmp_path, row, shot, said
):
    file = saved(tmp_path, "shot,start,end,path\n" + row.format(original / "in"))
    result = cli("export", "--store", original / "store", "--picks", file, "--out", "-")
    assert (said in result.err, "picks, line 2" in result.err) == (True, bool(said))
    assert (result.code, f'1,"{shot}",' in result.out) == ((0, True) if shot else (1, False))


def test_edited_times_and_further_columns_reach_every_format(opened, tmp_path, ffmpeg):
    opened.export("home_2", tmp_path / "a.csv")
    heading, row = (tmp_path / "a.csv").read_text("utf-8-sig").splitlines()
    text = f'{heading},Note,gain,part\n{row.replace("1.2,3.2", "2,0:03.6")},"=a,\nb",-3,x\n'
    hits = opened.picks(saved(tmp_path, text))
    for name in ("b.csv", "b.json", "b.otio", "b.png"):
        opened.export(hits, tmp_path / name)
    [row] = rows_of(tmp_path / "b.csv")
    columns = ("shot", "start", "end", "Note", "gain", "part")
    assert [row[name] for name in columns] == ["home_2", "2.0", "3.6", "'=a,\nb", "-3", "x"]
    assert opened.picks(tmp_path / "b.csv") == hits
    [hit] = json.loads((tmp_path / "b.json").read_text())["hits"]
    assert (hit["start"], hit["end"], hit["Note"], hit["part"]) == (2, 3.6, "=a,\nb", None)
    assert opened.picks(tmp_path / "b.json")[0].columns["Note"] == "=a,\nb"
    [clip] = otio.adapters.read_from_file(str(tmp_path / "b.otio")).tracks[0]
    assert (clip.source_range.start_time.value, clip.duration().value) == (50, 40)
    assert (clip.metadata["shotseek"]["key"], clip.metadata["columns"]["gain"]) == (
        row["key"],
        "-3",
    )
    left, top = sheet.GAP, sheet.GAP + 7  # the picture is less tall than its cell
    cell = Image.open(tmp_path / "b.png").crop((left, top, left + sheet.WIDTH, top + 146))
    assert number_shown(np.asarray(cell)) == 70
    assert clips(opened, hits, tmp_path) == [[*range(50, 90)]]


@pytest.mark.parametrize(
    "text",
    [
        "Shot;Start (s);End time\nhome_2;1,5;3,200\n",
        "shot,start,end\nhome_2, 0:00:01.5 ,\n",
        "start\tshot\n1.5 s\thome_2",
        '[{"shot": "home_2", "start": 1.5}]',
        "shot,start\nhome_2,1.50E+00",
        "home_1@:1.5-3.2",
    ],
)
def test_times_as_people_type_them(opened, tmp_path, text):
    assert opened.picks(saved(tmp_path, text)) == [replace(opened.shot("home_2"), start=1.5)]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("2,4.3", "the end of home_2, 4.3 s, is past the end of its video, which lasts 4.2 s"),
        ("3,2", "is not after its start"),
        ("-1,2", "should be 0 or more"),
        ("nan,2", "start should be a time such as 83.5 or 1:23.5, not 'nan'"),
        ('2,"3,000"', "may mark thousands"),
        ("2,3,C major", "'C major' is not a video's key"),
    ],
)
def test_bad_times_and_keys_are_refused_with_their_line(opened, tmp_path, cells, message):
    with pytest.raises(shotseek.InputError, match=f"picks, line 3: .*{message}"):
        opened.picks(saved(tmp_path, f"shot,start,end,key\nhome_1\nhome_2,{cells}"))


def test_a_key_that_looks_like_a_number_stays_text_in_a_spreadsheet(opened):
    for key in ("1234567890123456", "12345678901234e5"):
        assert (
            f'"\'{key}"'
            in hit_tables.csv_bytes(
                [replace(opened.shot("home_1"), key=key)], [hit_tables.Timecodes()]
            ).decode()
        )


@pytest.mark.parametrize("format", ["csv", "json", "trec"])
def test_odd_ids_come_back_through_the_standard_streams(
    original, cli, tmp_path, monkeypatch, format
):
    monkeypatch.chdir(tmp_path)
    export = ("export", "--store", original / "store", "--out", "-", "--json", "--format")
    written = cli(*export, format, *(f"--shot={name}_1" for name in ODD))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(written.out.encode())))
    hits = cli(*export, "json", "--picks", "-").json()["hits"]
    assert [hit["shot"] for hit in hits] == [f"{name}_1" for name in ODD]
    assert "Clips go into a folder" in cli(*export, "clips", "--shot", "home_1").err
    assert list(tmp_path.iterdir()) == []


def test_a_run_is_scored_against_an_id_as_it_was_typed(opened, tmp_path):
    opened.export(["home_1", "a%20b_1"], tmp_path / "a.run")
    assert (
        shotseek.evaluate(saved(tmp_path, "1 0 a%20b_1 1"), tmp_path / "a.run").mean["mAP"] == 0.5
    )


def test_picks_may_come_through_a_pipe_and_only_look_like_json(opened):
    reading, writing = os.pipe()
    with open(reading), open(writing, "w") as pipe:
        pipe.write("{draft}_1\nhome_2\n")
        pipe.close()
        assert [hit.shot for hit in opened.picks(f"/dev/fd/{reading}")] == ["{draft}_1", "home_2"]


def test_a_pipe_is_not_read_past_the_limit(opened, monkeypatch):
    monkeypatch.setattr(picks, "MOST_BYTES", 2 * 10**6)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(pipe := io.BytesIO(b"home_1\n" * 10**6)))
    with pytest.raises(
        shotseek.InputError, match="standard input is larger than the limit of 2 MB"
    ):
        opened.picks("-")
    assert pipe.tell() < 4 * 10**6


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_accents_match_however_they_are_stored(opened, original, tmp_path, form):
    name, [video] = unicodedata.normalize(form, CAFE), opened.videos("caf")
    folder, shot = name.partition("/")[0], f"{video.id}_1"
    assert opened.videos(name.upper()) == [video]
    assert (
        opened.shot(f"{name}_1").shot == opened.picks(saved(tmp_path, f"{name}_1"))[0].shot == shot
    )
    assert len(opened.features("colour", f"{name}_1"))
    for place in (name, f"{name}.mp4", f"{original}/in/{name}.mp4"):
        assert [hit.shot for hit in opened.search(like=f"{name}_1", videos=place)] == [shot]
    for place in (folder, original / "in" / folder):
        assert [hit.shot for hit in opened.search("red", folders=place)] == [shot]


def test_a_part_is_shown_and_kept_but_not_cut(opened, tmp_path, monkeypatch, ffmpeg):
    hit = replace(opened.shot("home_2"), part=shotseek.Part(2.4, 2.8))
    results = shotseek.Results("", 1, [], [hit], [])
    assert "0:01.20-0:03.20  best at 0:02.40-0:02.80" in next(results_lines(results))
    assert frame_in(opened.thumbnail(hit)) == 65
    assert opened.picks(opened.export(hit, tmp_path / "a.json").files[0]) == [hit]
    assert opened.shot(replace(hit, end=2)).part is None
    assert clips(opened, hit, tmp_path) == [[*range(30, 80)]]
    monkeypatch.setattr(previews, "MOST_SECONDS", 0.2)
    assert numbers(opened.preview(hit)) == [*range(60, 65)]


def test_a_thumbnail_of_a_time_is_cached_and_gives_way_to_the_stored_one(opened, moved):
    store = moved.indexed()
    assert [frame_in(store.thumbnail(shot, 3)) for shot in ("home_2", "ntsc_3")] == [75, 289]
    picture = Image.open(io.BytesIO(store.thumbnail("home_2", at=3)))
    assert picture.getpixel((100, 100)) == pytest.approx((30, 200, 40), abs=6)
    with pytest.raises(shotseek.InputError, match="past the end"):
        store.thumbnail("home_2", at=9)
    shutil.rmtree(moved.videos)
    assert frame_in(store.thumbnail("home_2", at=3)) == 75
    assert store.thumbnail("home_2", at=2.5) == store.thumbnail("home_2")


def test_an_export_stops_within_a_clip_and_leaves_nothing(opened, tmp_path, monkeypatch, ffmpeg):
    stop, frames, given = threading.Event(), Footage.frames, []

    def counted(*arguments):
        for frame in frames(*arguments):
            given.append(frame)
            if len(given) == 5:
                stop.set()
            yield frame

    monkeypatch.setattr(Footage, "frames", counted)
    with pytest.raises(shotseek.ShotseekError, match="was stopped"):
        opened.export(["home_2", "home_3"], tmp_path / "clips", stop=stop)
    assert (len(given), list(tmp_path.iterdir())) == (5, [])
