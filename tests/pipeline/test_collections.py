import os

import pytest

from shotseek.extractors import limits
from shotseek.pipeline.common.digests import DigestCache
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.sources import v3c
from shotseek.pipeline.sources.collection import read_collection
from shotseek.pipeline.sources.files import list_source, video_ids
from tests.support.videos import write_msb, write_video

HEADER = "startframe\tstarttime\tendframe\tendtime\n"
CLEAN = HEADER + "0\t0.0\t49\t1.96\n50\t2.0\t74\t2.96\n"


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(os.fsencode(name))


def shots_of(root, text):
    (root / "msb").mkdir()
    (root / "msb" / "1.tsv").write_bytes(text.encode())
    return v3c.read_shots(root, "1")


def collection(source, mode="auto"):
    return read_collection(source, mode, DigestCache(source / "absent.json"))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n").rstrip(),
        CLEAN.replace("\t", ","),
        "\t" + HEADER + "1\t0\t0\t49\t1.96\n2\t50\t2\t74\t2.96\n",  # as pandas saves it
        CLEAN.replace("\t", ";").replace(".", ",") + ";;;\n",
        CLEAN.replace("\t", "   "),
        "Shots of video 1\n\n" + CLEAN.upper().replace("\n", "\n\n"),
        '"Start Time","End Time","Start Frame","End Frame"\n"0","1.96","0","49"\n2,2.96,50,74\n',
        HEADER + "0\t0.083\t49\t2.043\n50\t2.083\t74\t3.043\n",
    ],
)
def test_msb_files_as_people_save_them(tmp_path, text):
    assert shots_of(tmp_path, text) == [(0, 2), (2, 3)]


@pytest.mark.parametrize(
    ("rows", "spans"),
    [
        ("0 0 24 0.96\n50 2 74 2.96", [(0, 1), (2, 3)]),  # a gap
        ("0 0 49 1.96\n25 1 74 2.96", [(0, 2), (1, 3)]),  # an overlap
        ("0 0 0 0\n1 0.04 24 0.96", [(0, 0.04), (0.04, 1)]),
        ("0 0 24 0.96\n0 0 0 0\n25 1 49 1.96", [(0, 1), (0, 0.04), (1, 2)]),
        ("0 0 24 1\n25 1 49 1.96", [(0, 1), (1, 2)]),  # an end time that is the next start
        ("25 1 49 1.96", [(1, 2)]),
    ],
)
def test_no_msb_row_is_dropped_or_moved(tmp_path, rows, spans):
    assert shots_of(tmp_path, HEADER + rows.replace(" ", "\t")) == spans


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0\t0\t1\t1\n", "has no header line"),
        (HEADER, "lists no shots"),
        (CLEAN + "75\tsoon\t80\t3.2", "line 4: starttime should be a number"),
        (CLEAN + "75\t3.0", "line 4: endframe should be a number"),
        (CLEAN + "75\t3\t80\tinf", "line 4: endtime should be a number"),
        (CLEAN + "75\t3\t80\t2", "line 4: the shot ends before it starts"),
        (CLEAN + "75\t3\t80\t1e12", "line 4: .* hours"),
    ],
)
def test_a_bad_msb_file_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=f"1.tsv.*{message}"):
        shots_of(tmp_path, text)


@pytest.mark.parametrize("source", ["V3C1", "V3C1/videos", "."])
def test_v3c_gets_official_ids_and_titles_from_any_level(tmp_path, source):
    root = tmp_path / "V3C1"
    touch(root, "videos/00001/00001.mp4", "videos/00002/00002.MOV", "keyframes/00001/a.gif")
    write_msb(root, "00001", [(0, 9), (10, 19)])
    (root / "info").mkdir()
    (root / "info" / "00001.json").write_bytes(b'{"title": "Caf\xe9 <b>"}')
    found = collection(tmp_path / source)
    [video], [failed] = found.videos, found.failed
    assert (video.shot_ids(2), video.title) == (["shot00001_1", "shot00001_2"], "Caf\ufffd <b>")
    assert failed.video == "00002"
    assert "00002.tsv" in failed.reason


def test_an_id_keeps_its_extension_only_against_a_collision():
    names = [
        "a.mp4",
        "b.mp4",
        "b.avi",
        "sub/a.mp4",
        "c.v1.mov",
        "b.mp4.mkv",
        os.fsdecode(b"\xe9.mp4"),
    ]
    expected = ["a", "b.mp4", "b.avi", "sub/a", "c.v1", "b.mp4.mkv", "\\xe9"]
    assert video_ids(names) == expected


def test_litter_is_passed_over_and_links_are_followed_once(tmp_path):
    source = tmp_path / "source"
    touch(source, "a.MP4", "._a.MP4", "notes.txt", ".Trash/b.mp4", "@eaDir/c.mp4", "song.m4a")
    touch(tmp_path, "elsewhere/d.mkv")
    (source / "linked").symlink_to(tmp_path / "elsewhere")
    (source / "loop").symlink_to(source)
    assert list_source(source).paths == [source / "a.MP4", source / "linked/d.mkv"]


def test_what_is_not_a_file_fails_alone(tmp_path):
    touch(tmp_path, "a.mp4")
    os.mkfifo(tmp_path / "pipe.mp4")
    (tmp_path / "dangling.mp4").symlink_to("nowhere")
    found = collection(tmp_path)
    assert [video.id for video in found.videos] == ["a"]
    assert [problem.video for problem in found.failed] == ["dangling", "pipe"]


def test_more_msb_rows_than_the_limit_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "VIDEO_SHOTS", 1)
    with pytest.raises(
        InputError, match=r"line 3: the video has 2 shots or more; the limit is 1\."
    ):
        shots_of(tmp_path, CLEAN)


def test_bins_snapshots_and_partial_downloads_are_passed_over(tmp_path):
    folders = ["$Recycle.Bin", "$RECYCLE.BIN", "RECYCLER", "#recycle", "#snapshot", "@Recycle"]
    folders += [".snapshots", ".Trash-1000", "__MACOSX", "b.mp4.download"]
    touch(tmp_path, "a.mp4", *(f"{folder}/b.mp4" for folder in folders))
    touch(tmp_path, ".DS_Store", "Thumbs.db", "c.mp4.part", "c.mp4.crdownload", "c.mkv.!qB")
    assert list_source(tmp_path).paths == [tmp_path / "a.mp4"]


def test_other_files_that_share_a_video_extension_are_passed_over(tmp_path):
    touch(tmp_path, "app.ts", "types.d.mts", "go.mod")
    (tmp_path / "song.ogg").write_bytes(b"OggS\0\2" + bytes(22) + b"\1vorbis")
    kept = [
        write_video(tmp_path / "film.ogg", 2, codec="libvpx"),
        write_video(tmp_path / "news.ts", 2),
        tmp_path / "pipe.ts",
        tmp_path / "zeroed.ts",
    ]
    os.mkfifo(kept[2])
    kept[3].write_bytes(bytes(5000))
    assert list_source(tmp_path).paths == kept


def test_odd_names_and_links_cost_no_video(tmp_path):
    touch(tmp_path, "-a.mp4", "b\nc.MOV", "d.mp4/e #1%.avi", os.fsdecode(b"\xff/f.mp4"))
    (tmp_path / "itself.mp4").symlink_to("itself.mp4")
    (tmp_path / "ping").symlink_to("pong")
    (tmp_path / "pong").symlink_to("ping")
    found = collection(tmp_path)
    assert [video.id for video in found.videos] == ["-a", "b\nc", "d.mp4/e #1%", "\\xff/f"]
    assert [problem.video for problem in found.failed] == ["itself"]


def test_a_link_does_not_hide_the_folder_that_it_leads_to(tmp_path):
    touch(tmp_path, "Zoo/deep/z.mp4")
    (tmp_path / "Favourites").symlink_to("Zoo")
    (tmp_path / "Best").symlink_to("Zoo/deep")
    assert [video.id for video in collection(tmp_path).videos] == ["Zoo/deep/z"]


def test_proxies_renders_and_raw_files_are_named_as_passed_over(tmp_path):
    footage = ["P.photoslibrary/originals/0/a.mov", "Render Files/b.mp4", "c.insv"]
    footage += ["T.fcpbundle/Day/Original Media/d.mp4"]
    folders = ["T.fcpbundle/Day/Transcoded Media", "T.fcpbundle/Day/Render Files", "shoot/Proxy"]
    folders += ["P.photoslibrary/resources", "Adobe Premiere Pro Video Previews", "M4ROOT/SUB"]
    touch(tmp_path, *footage, "e.BRAW", "f.r3d", *(f"{name}/x/copy.mov" for name in folders))
    listing = list_source(tmp_path)
    assert set(map(listing.relative, listing.paths)) == set(footage)
    assert set(listing.passed_over) == {*folders, "e.BRAW", "f.r3d"}


def test_ids_are_composed_and_stay_as_published():
    typed, of_macos = "Caf\u00e9", "Cafe\u0301"
    assert video_ids([f"{of_macos}.mp4"], {f"{of_macos}.mp4": of_macos}) == [typed]
    assert video_ids([f"{of_macos}.mp4", f"{typed}.mp4"]) == [f"{typed}.mp4", f"{typed}.mp4~"]
    assert video_ids(["a.mov", "a.mp4"], {"a.mp4": "a"}) == ["a.mov", "a"]
    assert video_ids(["a.mov"], {"a.mov": "a.mov", "a.mp4": "a"}) == ["a.mov"]
