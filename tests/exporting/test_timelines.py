"""Timelines, as others' readers, Apple's DTDs and MLT's renderer take them."""

import csv
import math
import re
import shutil
import subprocess
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote

import opentimelineio as otio
import pytest
from lxml import etree
from opentimelineio import opentime

import shotseek
from shotseek.pipeline.exporting import addresses, edl
from shotseek.pipeline.exporting.footage import Footage
from shotseek.pipeline.exporting.rates import rate_name, tidy, timeline_rate
from shotseek.pipeline.formats.hit_tables import annotated
from shotseek.pipeline.formats.timecodes import Counting
from tests.exporting.archive import NTSC, ODD, VIDEOS, first_number
from tests.exporting.test_cutting import numbers

SUFFIXES = ("otio", "xml", "edl", "fcpxml")
MIXED = [f"{name}_2" for name in ("pal", "drop", "film", "fast", "tape", "upright", "ntsc", "wide")]
HOSTILE = 'a "dog" & <b>]]>\r\n003  BL V C\u2028\x00\x1b 犬'


def first_frame(name):
    """By OpenTimelineIO's reading of the timecode."""
    video = VIDEOS[name]
    return round(opentime.from_timecode(video.timecode or "00:00:00:00", float(video.rate)).value)


def seconds(time):
    return Fraction(time.removesuffix("s"))


def read_back(path, rate):
    """Each clip's file, its first frame by the file's timecode, and its length, at `rate`."""
    if path.suffix == ".fcpxml":  # OpenTimelineIO's reader takes 29.97 for 29
        tree = etree.parse(path)
        files = {each.get("id"): each[0].get("src") for each in tree.iter("asset")}
        return [
            (files[clip.get("ref")], *(seconds(clip.get(n)) * rate for n in ("start", "duration")))
            for clip in tree.iter("asset-clip")
        ]
    options = {"rate": float(rate)} if path.suffix == ".edl" else {}
    [track] = otio.adapters.read_from_file(str(path), **options).video_tracks()
    times = [(clip.source_range.start_time, clip.duration()) for clip in track]
    return [
        (
            clip.media_reference.target_url,
            *(round(t.value_rescaled_to(float(rate)), 3) for t in two),
        )
        for clip, two in zip(track, times, strict=True)
    ]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("name", ["pal", "drop", "ntsc", "fast", "film", "tape"])
def test_shots_trimmed_picks_and_handles_are_exact(archive, tmp_path, name, suffix):
    rate, out = VIDEOS[name].rate, tmp_path / f"cut.{suffix}"
    start, end = (round(float(frame / rate), 3) for frame in (23, 29))
    trimmed = replace(archive.shot(f"{name}_2"), start=start, end=end)
    picks = [f"{name}_1", trimmed] if name == "film" else [f"{name}_1", trimmed, f"{name}_3"]
    for handle, ranges in ((0, [(0, 20), (23, 6), (44, 20)]), (3, [(0, 23), (20, 12), (41, 23)])):
        archive.export(picks, out, handles=handle * 0.9 / rate, overwrite=True)
        found = read_back(out, rate)
        assert [(at - first_frame(name), count) for _, at, count in found] == ranges[: len(picks)]
        assert all(url.endswith(f"/in/{VIDEOS[name].file}") for url, *_ in found)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_variable_rate_is_counted_by_time(archive, tmp_path, suffix):
    archive.export("held_2", out := tmp_path / f"cut.{suffix}")
    assert read_back(out, 25)[0][1:] == (24, 24)


@pytest.mark.parametrize("rate", [24 * NTSC, Fraction(25), 30 * NTSC, Fraction(60)])
def test_with_mixed_rates_no_frame_is_of_another_shot(archive, tmp_path, rate):
    for suffix in ("fcpxml", "xml"):
        archive.export(MIXED, tmp_path / f"a.{suffix}", rate=float(rate))
    clips = etree.parse(tmp_path / "a.fcpxml").findall(".//asset-clip")
    items = etree.parse(tmp_path / "a.xml").findall("sequence/media/video/track/clipitem")
    at = 0
    for shot, clip, item in zip(MIXED, clips, items, strict=True):
        own = VIDEOS[name := shot.removesuffix("_2")].rate
        start, end, first, stop = (int(item.findtext(tag)) for tag in ("start", "end", "in", "out"))
        shown = [math.floor(frame / rate * own) for frame in range(first - 1, stop + 1)]
        assert shown[0] < 20 <= shown[1] <= shown[-2] < 44 <= shown[-1]
        assert (start, end - start) == (at, stop - first)
        assert seconds(clip.get("start")) * own == first_frame(name) + 20
        assert [seconds(clip.get(n)) * rate for n in ("offset", "duration")] == [at, end - at]
        assert clip.xpath("conform-rate/@scaleEnabled") == ([] if own == rate else ["0"])
        at = end


def test_an_edl_counts_other_rates_at_its_own_and_says_so(archive, tmp_path):
    made = archive.export(["pal_2", "fast_2", "pal_1"], out := tmp_path / "a.edl")
    assert "import it at 25 frames" in made.notes[0]
    assert "videos at 59.94 frames a second are counted at 25" in made.notes[1]
    assert "00:09:59:21 00:10:00:06 00:00:00:24 00:00:01:09" in out.read_text()
    assert "* SOURCE TIMECODE: 00:09:59;50 00:10:00;14 AT 59.94 FPS" in out.read_text()
    assert [count for *_, count in read_back(out, 25)] == [24, 10, 20]


@pytest.mark.parametrize(
    ("name", "rate", "timecode"),
    [
        ("ntsc", Fraction(30), "01:30:00:07"),
        ("ntsc", Fraction(25), "01:30:00:06"),
        ("pal", 30 * NTSC, "10:36:00:09"),
        ("pal", Fraction(50), "10:36:00:14"),
        ("upright", 30 * NTSC, "00:30:00:07"),
    ],
)
def test_an_edl_keeps_the_label_of_a_late_frame_at_another_rate(archive, name, rate, timecode):
    footage = Footage(Path(archive.shot(f"{name}_1").path))
    late = SimpleNamespace(media=SimpleNamespace(footage=footage), start=54_007)
    start, counting = edl._source_start(late, rate)
    assert counting.timecode(start) == timecode


def test_xmeml_tells_of_videos_that_are_stored_on_their_side(archive, tmp_path):
    assert not archive.export(["pal_1", "wide_1"], tmp_path / "a.xml").notes
    [note] = archive.export(["pal_1", "upright_1"], tmp_path / "b.xml").notes
    assert "such as upright.mp4, are stored on their side" in note


def test_an_edl_has_the_columns_modes_and_channels_of_cmx_3600(archive, tmp_path):
    archive.export(["drop_2", "ntsc_1", "drop_1"], out := tmp_path / "Cut.edl")
    assert [line for line in out.read_bytes().decode().split("\r\n") if line[:1] not in "*"] == [
        "TITLE: Cut",
        "FCM: DROP FRAME",
        "001  DROP     B     C        00:00:59;20 00:01:00;16 00:00:00;00 00:00:00;24",
        "FCM: NON-DROP FRAME",
        "002  NTSC     AA/V  C        01:00:00:00 01:00:00:20 00:00:00;24 00:00:01;14",
        "AUD  3    4",
        "FCM: DROP FRAME",
        "003  DROP     B     C        00:00:59;00 00:00:59;20 00:00:01;14 00:00:02;04",
    ]


def test_an_edls_limits_are_told(archive, tmp_path, monkeypatch):
    out = tmp_path / "a.edl"
    with pytest.raises(shotseek.InputError, match="999 events at most, not 1,000"):
        archive.export(["pal_1"] * 1000, out)
    notes = " ".join(archive.export(["film_2", "film_3"], out).notes)
    assert "Event 1's timecode passes midnight" in notes
    assert "first 4 channels" in notes
    assert "23:59:59:08 00:00:00:08" in out.read_text()
    assert "00:00:00:08 00:00:01:04" in out.read_text()
    monkeypatch.setattr(Counting, "day", 40)
    with pytest.raises(shotseek.InputError, match="24 hours"):
        archive.export(["tape_1"] * 2, tmp_path / "b.edl")


def test_reel_names_are_short_plain_and_each_files_own():
    class File:
        def __init__(self, name, reel=None):
            self.name, self.footage, self.reel = name, self, reel

    names = ["holiday_001.mp4", "holiday_002.mp4", "Été 1.mov", "犬.mp4", "猫.mp4", "bl.avi"]
    files = [*map(File, names), File("a.mxf", "A001R1AB"), File("b.mxf", "A001R1AB")]
    expected = ["HOLIDAY_", "HOLIDAY2", "ETE_1", "REEL", "REEL2", "BL2", "A001R1AB", "A001R1AB"]
    assert list(edl._reels(files).values()) == expected


def test_sound_and_the_shape_of_the_picture_are_described(archive, tmp_path):
    for suffix in ("fcpxml", "xml"):
        archive.export([*MIXED, "pal_1"], tmp_path / f"a.{suffix}")
    tree = etree.parse(tmp_path / "a.fcpxml")
    formats = {each.get("id"): each for each in tree.iter("format")}
    assets = {each.get("name").split(".")[0]: each for each in tree.iter("asset")}
    sound = {name: (a.get("audioSources"), a.get("audioChannels")) for name, a in assets.items()}
    assert [sound[name] for name in ("drop", "pal", "ntsc", "wide")] == [
        *(("1", "1"), ("1", "2"), ("3", "4"), (None, None))
    ]
    for name, shape in (("upright", ["128", "224", None]), ("wide", ["224", "128", "2"])):
        assert [
            *map(formats[assets[name].get("format")].get, ("width", "height", "paspH"))
        ] == shape

    tree = etree.parse(tmp_path / "a.xml")
    heard = [
        [(i.findtext("name")[:-4], int(i.findtext("sourcetrack/trackindex"))) for i in track[:-1]]
        for track in tree.findall("sequence/media/audio/track[@premiereTrackType='Stereo']")
    ]
    assert [(track[1], track[3]) for track in heard] == [
        *((("fast", 1), ("ntsc", 3)), (("fast", 2), ("ntsc", 4)))
    ]
    assert len(tree.findall("sequence/media/audio/track[@premiereTrackType='Mono']")) == 6
    for link in tree.iter("link"):
        named, kind, track, clip = (each.text for each in link[:4])
        assert tree.xpath(f"//media/{kind}/track[{track}]/clipitem[{clip}]/@id") == [named]
    scales = {i.findtext("name"): i.findtext(".//value") for i in tree.xpath("//clipitem[filter]")}
    assert scales == {"upright.mp4": "57.1429", "wide.mp4": "50"}


@pytest.fixture
def marked(archive):
    noted = annotated(archive.shot(f"{ODD}_2"), {"Note": HOSTILE, "query": "its own"})
    return [noted, archive.shot("pal_2")]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_queries_and_notes_become_markers_and_stay_text(archive, marked, tmp_path, suffix):
    out = tmp_path / f"a.{suffix}"
    archive.export(marked, out, marker=HOSTILE, name=HOSTILE, handles=0.2)
    timeline = otio.adapters.read_from_file(str(out), **({"rate": 25} if suffix == "edl" else {}))
    odd, pal = (timeline[0] if suffix == "fcpxml" else timeline).video_tracks()[0]
    words = re.findall(r"[^\s\x00\x1b]+", HOSTILE)
    assert odd.markers[0].name == "its own"
    assert re.findall(r"[^\s\x00\x1b]+", pal.markers[0].name) == words
    # At the pick's own start. An EDL counts the timeline's frames, and the others the file's.
    assert odd.markers[0].marked_range.start_time.value == (5 if suffix == "edl" else 20)
    assert odd.name.split() == f"{ODD}.mp4".split()
    assert re.search(r"(NOTE: |note=\"|comment>|comment\": \")a .{1,6}dog", out.read_text())
    if suffix in ("xml", "fcpxml"):
        assert unquote(read_back(out, 25)[0][0]).endswith(f"/in/{ODD}.mp4")


@pytest.mark.parametrize("version", ["1.9", "1.10", "1.11", "1.13"])
def test_fcpxml_is_valid_by_apples_dtds(archive, marked, sample_data, tmp_path, version):
    archive.export([*marked, *MIXED], tmp_path / "a.fcpxml", marker="a dog")
    root = etree.parse(tmp_path / "a.fcpxml").getroot()
    assert root.get("version") == "1.9"
    root.set("version", version)
    etree.DTD(sample_data / f"editors/Final_Cut_Pro_XML_DTD_version_{version}.dtd").assertValid(
        root
    )


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_melt_shows_the_picked_frames(archive, tmp_path, suffix):
    if not shutil.which("melt"):
        pytest.skip("needs MLT's melt, which brings Qt and OpenCV, so CI does not install it")
    rate, clips = 30 * NTSC, []
    archive.export(["drop_3", "ntsc_2", "drop_1"], out := tmp_path / f"a.{suffix}", handles=0.07)
    for url, start, count in read_back(out, rate):
        path = unquote(re.sub("^file://(localhost)?", "", url))
        start -= first_frame(path.rpartition("/")[2].removesuffix(".mov"))
        clips += [path, f"in={round(start)}", f"out={round(start + count - 1)}"]
    consumer = [f"avformat:{tmp_path}/a.mp4", "vcodec=libx264", "preset=ultrafast", "an=1"]
    subprocess.run(["melt", "-silent", *clips, "-consumer", *consumer], check=True)
    drop, ntsc = map(first_number, ("drop", "ntsc"))
    expected = [*range(drop + 42, drop + 64), *range(ntsc + 18, ntsc + 46), *range(drop, drop + 22)]
    assert numbers(tmp_path / "a.mp4") == expected


@pytest.mark.parametrize(
    ("roots", "address", "url"),
    [
        (["/videos=/Volumes/My Disk/"], "/Volumes/My Disk/a=1/b.mp4", "file:///Volumes/My%20Disk/"),
        (["/videos/=D:"], r"D:\a=1\b.mp4", "file:///D:/a%3D1/"),
        ([r"/videos=\\nas\media"], r"\\nas\media\a=1\b.mp4", "file://nas/media/"),
        (["/=/old", "/videos/a=1=/x=2"], "/x=2/b.mp4", "file:///x%3D2/"),
        (["/video=/x"], "/videos/a=1/b.mp4", "file:///videos/"),
        (["/videos=/"], "/a=1/b.mp4", "file:///a%3D1/"),
        (["/videos=https://host/v"], "https://host/v/a=1/b.mp4", "https://host/v/a%3D1/"),
    ],
)
def test_a_media_root_moves_whole_folders(roots, address, url):
    assert addresses.address("/videos/a=1/b.mp4", roots) == address
    assert addresses.as_url(address).startswith(url)


@pytest.mark.parametrize("root", ["/videos", "/videos=media", "=/a", r"/a=\\nas", "/a=/\ud800"])
def test_a_media_root_that_names_no_two_folders_is_refused(archive, tmp_path, root):
    with pytest.raises(shotseek.InputError, match="FROM=TO"):
        archive.export("pal_1", tmp_path / "a.xml", media_root=root)


def test_the_command_takes_the_options_and_marks_the_query(cli, editors_store, tmp_path):
    def export(*words):
        return cli("export", "green", "--video", "pal", "-k", 1, "--store", editors_store, *words)

    root = f"{editors_store.parent}/in=D:\\Media"
    done = export("--out", "-", "--format", "edl", "--handles", 0.5, "--media-root", root)
    assert "10:00:00:07 10:00:02:07" in done.out
    assert "* FROM CLIP: D:\\Media\\pal.mov\r\n" in done.out
    assert "* LOC: 00:00:00:13 YELLOW  green\r\n" in done.out
    assert "import it at 25" in done.err
    assert "No media root holds any" in export("--out", "-", "--media-root", "/x=/y").err
    for flags, message in (
        (["--media-root", "videos"], "FROM=TO"),
        (["--handles", "-1"], "handles should be greater"),
        (["--handles", "nan"], "handles should be"),
        (["--rate", "27"], "one of 23.976, 24, 25"),
        (["--size", "1921x1080"], "two even numbers"),
        (["--burn-in"], "Only a reel"),
        (["--format", "reel"], "A reel is an .mp4"),
    ):
        assert message in export("--out", tmp_path / "a.xml", *flags).err
    assert not list(tmp_path.iterdir())


def test_a_table_has_source_timecodes_that_are_not_read_back(archive, tmp_path):
    archive.export(["drop_2", "tape_1"], tmp_path / "a.csv")
    archive.export(archive.picks(tmp_path / "a.csv"), tmp_path / "b.csv", handles=0.1)
    with (tmp_path / "b.csv").open(encoding="utf-8-sig") as file:
        assert [row[9:] for row in csv.reader(file)] == [
            ["source_in", "source_out", "source_rate"],
            ["00:00:59;17", "00:01:00;19", "29.97"],
            ["00:00:00:00", "00:00:00:23", "25.0"],
        ]


def test_odd_rates_get_a_timeline_that_editors_offer():
    rates = ["2997/100", "2997/125", "15", "25/2", "120000/1001", "100", "48", "59/2", "2"]
    found = [rate_name(timeline_rate(tidy(Fraction(rate)))) for rate in rates]
    assert found == ["29.97", "23.976", "30", "25", "59.94", "50", "24", "29.97", "24"]
