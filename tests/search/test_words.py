"""Searching subtitles, speech, text on screen, names and facts, from files to hits."""

import errno
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import shotseek
from shotseek.pipeline.indexing.stages import plan
from shotseek.pipeline.indexing.worker import text_readers
from tests.support import listener
from tests.support.hits import ids
from tests.support.runs import run_index, unpack_release
from tests.support.videos import write_v3c, write_video

TALK = """1
00:00:00,100 --> 00:00:00,900
Welcome, <i>everyone</i>.

2
00:00:01,100 --> 00:00:01,900
We are near a climate tipping point

3
00:00:02,100 --> 00:00:02,900
so paint the wall red & <b>go</b>
"""
THREE = [("red", 25), ("green", 25), ("blue", 25)]


def rewrite(video, *options):
    if not shutil.which("ffmpeg"):
        pytest.skip("needs the program ffmpeg")
    plain = video.rename(video.with_name(f".{video.name}"))
    command = ["ffmpeg", "-v", "error", "-i", plain, *options, "-c:v", "copy", video]
    subprocess.run(command, check=True)


def with_sound(video):
    rewrite(video, "-f", "lavfi", "-i", "sine=d=3")


@pytest.fixture(scope="module")
def options(weights, tmp_path_factory):
    model = unpack_release("format-1", tmp_path_factory.mktemp("model")) / "colours"
    return {"models": [model], "weights": weights()}


@pytest.fixture(scope="module")
def archive(options, tmp_path_factory):
    folder = tmp_path_factory.mktemp("words")
    videos = folder / "videos"
    write_video(videos / "talk.mp4", THREE)
    (videos / "Talk.en.SRT").write_text(TALK)
    (videos / "talk.de.vtt").write_text("WEBVTT\n\n00:01.100 --> 00:01.900\nDie alten Häuser\n")
    write_video(videos / "talk.old.mp4", [("yellow", 25)], first=100)
    (videos / "talk.old.srt").write_text("just notes\n")
    phone = write_video(
        videos / "SummerHoliday/IMG_1.mov", [("red", 50), ("yellow", 15)], first=200
    )
    (folder / "inside.srt").write_text("1\n00:00:02,100 --> 00:00:02,500\nInner voice\n")
    tags = {
        "creationdate": "2019-02-12T23:30:00-0800",
        "make": "Apple",
        "model": "iPhone X",
        "location.ISO6709": "+47.3769+008.5417/",
    }
    stated = [x for k, v in tags.items() for x in ("-metadata", f"com.apple.quicktime.{k}={v}")]
    subtitles = "-i", folder / "inside.srt", "-c:s", "mov_text"
    rewrite(phone, *subtitles, "-movflags", "use_metadata_tags", *stated)
    run_index(videos, folder / "store", **options)
    return folder


@pytest.fixture(scope="module")
def opened(archive):
    return shotseek.open(archive / "store")


def test_said_lists_only_the_shots_that_match(opened):
    [hit] = opened.search(said="Tipping Points")
    text = "We are near a climate tipping point"
    assert (hit.shot, hit.score) == ("talk_2", 1)
    assert hit.matches == (shotseek.Match("said", text, 1.1, 1.9, ("tipping point",)),)
    assert ids(opened.search(said="altes Haus")) == ["talk_2"]
    assert ids(opened.search(said="inner voice")) == ["SummerHoliday/IMG_1_2"]
    assert not opened.search(said="holiday")
    assert not opened.search(written="tipping point")


def test_said_narrows_a_query_for_pictures(opened):
    assert ids(opened.search("a red wall", said="paint")) == ["talk_3"]
    assert not opened.search(said="paint", folders="SummerHoliday")


def test_a_plain_query_finds_words_and_is_not_misled_by_one(opened):
    assert opened.search("climate tipping point")[0].shot == "talk_2"
    assert opened.search("summer holidays")[0].matches[0].kind == "name"
    assert ids(opened.search("a green wall")) == ids(opened.search("a green wall", text=False))
    assert opened.search("red")[0].shot in ("talk_1", "SummerHoliday/IMG_1_1")
    assert all(0 <= hit.score <= 1 for hit in opened.search("climate tipping point"))


def test_quotes_ask_for_the_phrase(opened):
    assert ids(opened.search('"tipping point"')) == ["talk_2"]
    assert ids(opened.search("“tipping point” a blue wall")) == ["talk_2"]
    assert not opened.search('"point tipping"')
    assert ids(opened.search(said="point tipping")) == ["talk_2"]


def test_several_quotes_are_all_required_and_share_one_limit(opened):
    [hit] = opened.search('"climate" "tipping point" "climate"')
    assert (hit.shot, hit.score) == ("talk_2", 1)
    assert not opened.search('"climate" "welcome"')
    with pytest.raises(shotseek.InputError, match="64 words"):
        opened.search('"climate" ' * 65)


def test_options_may_be_blank_or_numpys_as_in_the_first_release(opened):
    assert opened.search("red", preset="", exact=None, models=None) == opened.search("red")
    given = opened.search("red", np.int64(9), videos=np.array(["talk", "talk.old"]))
    assert sorted(ids(given)) == ["talk.old_1", "talk_1", "talk_2", "talk_3"]


def test_a_run_stays_visual_unless_asked(opened, tmp_path):
    (topics := tmp_path / "topics").write_text("1 tipping point\n")
    assert opened.run(topics) == opened.run(topics, text=False) != opened.run(topics, text=True)
    assert opened.run(topics, text=True).split()[2] == "talk_2"


@pytest.mark.parametrize(
    ("filters", "count"),
    [
        ({"after": "2019-02-12"}, 2),  # by the camera's clock: in UTC it is the 13th
        ({"after": "2019-2-13"}, 0),
        ({"before": "2019-02-12"}, 0),
        ({"after": 2019, "before": "2019-03"}, 2),
        ({"camera": "iphone"}, 2),
        ({"camera": "gopro"}, 0),
        ({"place": "zürich, Switzerland"}, 2),
        ({"place": "land"}, 0),
        ({"min_length": 2}, 1),
        ({"max_length": 1}, 5),
        ({"orientation": "landscape"}, 6),
        ({"orientation": "portrait"}, 0),
    ],
)
def test_filters(opened, filters, count):
    assert len(opened.search("a red wall", **filters)) == count


@pytest.mark.parametrize(
    "mistake", [{"after": "12/02/2019"}, {"before": "2019-02-30"}, {"said": "?!"}, {"place": ""}]
)
def test_a_mistaken_option_is_named(opened, mistake):
    with pytest.raises(shotseek.InputError, match=r"date should look like|has no words"):
        opened.search("red", **mistake)


def test_hits_and_videos_carry_their_facts(opened):
    hit, [video] = opened.shot("SummerHoliday/IMG_1_1"), opened.videos("img")
    assert (hit.recorded, hit.camera) == ("2019-02-12T23:30:00-08:00", "Apple iPhone X")
    assert hit.place.endswith("Switzerland")
    assert (video.place, video.rate, video.width > video.height) == (hit.place, 25, True)


def test_a_bad_subtitle_file_is_reported_and_its_video_kept(opened):
    status = opened.status()
    [problem] = status.text.problems
    assert (status.videos, status.text.subtitled, problem.video) == (3, 2, "talk.old")
    assert problem.reason.startswith("talk.old.srt")


def test_the_commands(cli, archive):
    store = "--store", archive / "store"
    assert "said at 0:01.10: We are near" in cli("search", "--said", "climate", *store).out
    assert "--screen-text" in cli("search", "--written", "climate", *store).err
    listed = cli("shots", "--video", "talk", "--json", *store).json()["hits"]
    assert [hit["shot"] for hit in listed] == ["talk_1", "talk_2", "talk_3"]
    whole = cli("export", "--video", "talk", "--format", "srt", "--out", "-", *store).out
    assert "00:00:01,100 --> 00:00:01,900\n" in whole
    picked = cli("export", "--shot", "talk_2", "--format", "vtt", "--out", "-", *store).out
    assert picked.count("-->") == 1
    assert "00:00.100 --> " in picked


def test_changed_subtitles_are_read_with_no_decoding_and_gc_forgets_the_old(archive, tmp_path):
    shutil.copytree(archive, tmp_path, dirs_exist_ok=True)
    videos, store = tmp_path / "videos", tmp_path / "store"
    before = shotseek.open(store)
    assert before.search(said="climate")
    (videos / "Talk.en.SRT").write_text(TALK.replace("climate", "political"))
    (videos / "talk.de.vtt").unlink()
    summary = run_index(videos, store)
    assert (summary.published, summary.decoded) == (True, {})
    assert ids(before.search(said="climate")) == ["talk_2"]
    before.close()
    shotseek.gc(store)
    with shotseek.open(store) as after:
        found = [ids(after.search(said=each)) for each in ("political", "climate", "Häuser")]
        assert found == [["talk_2"], [], []]
        [column] = (c for c in after._store.history.segments if c.name == "sidecars")
        assert len(after._store.column(column)) == 2
    assert not run_index(videos, store).published


@pytest.mark.parametrize(
    "damaged", ["generations/*/text/passages.sqlite", "segments/sidecars-*/*/values/c/0/0"]
)
def test_damaged_words_are_refused_and_made_anew(archive, tmp_path, damaged):
    shutil.copytree(archive, tmp_path, dirs_exist_ok=True)
    [file], store = (tmp_path / "store").glob(damaged), tmp_path / "store"
    file.write_bytes(b"x" * file.stat().st_size)
    with shotseek.open(store) as opened, pytest.raises(shotseek.StoreError, match="is damaged"):
        opened.transcript(opened.search(said="climate")[0].video)
    assert len(shotseek.verify(store).faults) == 1
    assert run_index(tmp_path / "videos", store).decoded == {}
    with shotseek.open(store) as opened:
        assert len(opened.transcript(opened.search(said="climate")[0].video).tracks) == 2
    assert not shotseek.verify(store).faults


@pytest.mark.parametrize(("filler", "asked"), [("filler ", "rare words"), ("字", "气候")])
def test_a_huge_cue_gives_a_short_match(options, tmp_path, filler, asked):
    write_video(tmp_path / "videos/talk.mp4", [("red", 25)])
    text = f"{filler * 50_000}{asked} {filler * 50_000}"
    (tmp_path / "videos/talk.srt").write_text(f"1\n00:00:00,100 --> 00:00:00,900\n{text}\n")
    run_index(tmp_path / "videos", tmp_path / "store", **options)
    [[match]] = [hit.matches for hit in shotseek.open(tmp_path / "store").search(said=asked)]
    assert match.marked == (asked,)
    assert len(match.text) < 4000


def test_a_passing_error_is_not_held_against_a_subtitle_file(options, tmp_path, monkeypatch):
    videos, store, read_bytes = tmp_path / "videos", tmp_path / "store", Path.read_bytes
    write_video(videos / "talk.mp4", THREE)
    (videos / "talk.srt").write_text(TALK)

    def failing(path):
        if path.suffix == ".srt":
            raise OSError(errno.EIO, "Input/output error")
        return read_bytes(path)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", failing)
        assert run_index(videos, store, **options).text.subtitled == 0
    text = run_index(videos, store).text
    assert (text.subtitled, text.problems) == (1, [])


def test_speech_and_screen_text_are_added_after_the_pictures(options, tmp_path, monkeypatch):
    monkeypatch.setattr(
        text_readers, "READERS", dict.fromkeys(text_readers.READERS, listener.__name__)
    )
    videos, store = tmp_path / "videos", tmp_path / "store"
    for number, name in enumerate(("anna", "garbled", "subtitled", "silent")):
        video = write_video(videos / f"{name}.mp4", THREE, first=100 * number)
        if name != "silent":
            with_sound(video)
    (videos / "subtitled.srt").write_text(TALK)
    assert run_index(videos, store, **options).text.untranscribed == 2
    assert shotseek.plan(videos, store, speech=True).seconds_to_transcribe == pytest.approx(6)

    batches = []
    summary = run_index(videos, store, on_batch=batches.append, speech=True)
    assert [work.video.id for each in batches for work in each.work] == ["anna", "garbled"]
    assert (summary.decoded, summary.videos, summary.text.transcribed) == ({}, 4, 1)
    reason = "has sound that cannot be decoded, so its speech is not searched"
    assert summary.damaged == [shotseek.Problem("garbled", reason)]
    opened = shotseek.open(store)
    assert ids(opened.search(said="anna")) == ["anna_2"]
    [hit, *_] = opened.search(said="from anna")
    assert (hit.shot, hit.matches[0].start, hit.matches[0].end) == ("anna_1", 0.5, 1.5)

    assert not run_index(videos, store, on_batch=lambda batch: 1 / 0).published
    generations = []
    write_video(videos / "new.mp4", THREE, first=500)

    def look(batch):
        generations.append(shotseek.open(store).status().videos)

    assert run_index(videos, store, on_batch=look, screen_text=True).text.screen_read == 4
    assert generations == [4, 5]  # the new video's pictures were published before any text was read
    assert ids(shotseek.open(store).search(written="from silent")) == ["silent_1", "silent_2"]


def test_a_run_that_stops_while_reading_keeps_its_pictures_and_goes_on(
    options, tmp_path, monkeypatch
):
    monkeypatch.setitem(text_readers.READERS, "screen-text", listener.__name__)
    monkeypatch.setattr(plan, "BATCH_VIDEOS", 1)
    videos, store, read = tmp_path / "videos", tmp_path / "store", []
    for number, name in enumerate(("anna", "ben")):
        write_video(videos / f"{name}.mp4", 25, first=100 * number)
    with pytest.raises(ZeroDivisionError):
        run_index(
            videos, store, on_batch=lambda b: b.is_text and 1 / 0, screen_text=True, **options
        )
    assert len(shotseek.open(store).search("a red wall")) == 2
    assert run_index(videos, store, on_batch=read.append).text.screen_read == 2
    assert [work.video.id for batch in read for work in batch.work] == ["ben"]
    assert ids(shotseek.open(store).search(written="from anna")) == ["anna_1"]


def test_v3cs_titles_descriptions_and_tags_are_searched(options, tmp_path):
    for number in (1, 2):
        write_v3c(tmp_path / "V3C1", f"0000{number}", [("red", 10 + number)], [(0, 9)])
    (tmp_path / "V3C1/info").mkdir()
    (tmp_path / "V3C1/info/00002.json").write_text(
        '{"title": "Alpine Dawn", "description": "<p>Shot &amp; cut by Jo</p>", "tags": ["drone"]}'
    )
    run_index(tmp_path / "V3C1", tmp_path / "store", **options)
    for phrase in ("alpine dawn", "shot cut by jo", "drones"):
        assert ids(shotseek.open(tmp_path / "store").search(f'"{phrase}"')) == ["shot00002_1"]


def test_a_store_of_format_1_says_how_to_get_words_and_facts(weights, tmp_path):
    sample = unpack_release("format-1", tmp_path)
    with pytest.raises(shotseek.StoreError, match="run `shotseek index`"):
        shotseek.open(sample / "store").search(said="hello")
    (sample / "videos/trip.srt").write_text(TALK)
    assert run_index(sample / "videos", sample / "store", weights=weights()).decoded == {}
    assert ids(shotseek.open(sample / "store").search(said="welcome")) == ["trip_1"]
