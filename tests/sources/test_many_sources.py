"""Several folders and drives in one store. A drive is a folder, which is unplugged by renaming."""

import shutil

import pytest

import shotseek
from shotseek import operating_system
from shotseek.pipeline.common import digests
from shotseek.pipeline.sources import drives
from tests.support.runs import contents_of, same
from tests.support.videos import write_v3c


def places(store):
    return {video.id: video.path for video in shotseek.open(store).videos(limit=100)}


def files(*folders):
    return {path: path.stat().st_ctime_ns for f in folders for path in (f, *f.rglob("*"))}


@pytest.fixture
def two(drive, run):
    one, other = drive("one", a=0, b=1), drive("other", a=2, **{"day/c": 3})
    run([one, other])
    return one, other


def test_a_source_is_added_and_dropped_and_no_id_changes(drive, run, store, cli):
    one, other, third = drive("one", a=0), drive("x/DCIM", a=1, b=2), drive("y/DCIM", a=3)
    untouched = files(one, other, third)
    run(one)
    with pytest.raises(shotseek.InputError, match="nothing was removed: keep both with --add"):
        run(drive("mistyped", z=4))
    assert run(add_sources=other).decoded == {"cpu": 2}
    summary = run([third, one])
    expected = {
        "a": f"{one}/a.mp4",
        "DCIM:/a": f"{other}/a.mp4",
        "DCIM:/b": f"{other}/b.mp4",
        "y-DCIM:/a": f"{third}/a.mp4",
    }
    assert (places(store), summary.source, summary.decoded) == (expected, str(one), {"cpu": 1})
    assert f"Source: {other} (DCIM, 2 videos)" in cli("status", "--store", store).out

    opened = shotseek.open(store)
    assert opened.file(opened.shot("y-DCIM:/a_2").reference) == third / "a.mp4"
    for folder, videos in (
        (one, {"a"}),
        ("one", {"a"}),
        (third, {"y-DCIM:/a"}),
        ("DCIM:", {"DCIM:/a", "DCIM:/b"}),
    ):
        assert {hit.video for hit in opened.search("red", 99, folders=folder)} == videos

    with pytest.raises(shotseek.InputError, match=r"one of these: one \("):
        run(drop_sources="typo")
    with pytest.raises(shotseek.InputError, match="indexed twice"):
        run(add_sources=other.parent)
    summary = run(drop_sources=[one, "DCIM"])
    assert (summary.removed, summary.source) == (3, str(third))
    assert places(store) == {"y-DCIM:/a": f"{third}/a.mp4"}
    with pytest.raises(shotseek.InputError, match="A store needs a source"):
        run(drop_sources=third)
    assert files(one, other, third) == untouched


def test_an_unplugged_drive_stays_searchable_and_is_asked_for(two, drive, run, store, cli):
    (one, other), before = two, contents_of(store)
    away = other.rename(other.with_name("away"))

    def is_asked_for(trouble):
        advice = f"Connect the drive that holds other: {other} {trouble}."
        summary = run(allow_removal=True)
        assert (summary.published, summary.removed, summary.failed) == (False, 0, [])
        assert [each.advice for each in summary.sources] == [None, advice]
        assert f"Offline: {advice}" in cli("status", "--store", store).out
        assert shotseek.plan(None, store).offline == [advice]
        out = ["--out", store.parent / "clips", "--format", "clips"]
        assert advice in cli("export", "--store", store, "--shot", "other:/a_1", *out).err

    is_asked_for("is not there")
    other.mkdir()
    is_asked_for("is empty")
    drive("other", a=6, **{"day/c": 7})  # a camera gives the same names on every card
    is_asked_for("holds other videos")

    shutil.copyfile(away / "a.mp4", one / "copy.mp4")  # which is no move
    assert run().videos == 5
    (one / "copy.mp4").unlink()
    run()
    shotseek.gc(store)
    assert same(contents_of(store), before)

    assert run(add_sources=other).videos == 6
    shutil.rmtree(other)
    away.rename(other)
    summary = run()
    assert (summary.decoded, [each.connected for each in summary.sources]) == ({}, [1, 1, 0])


def test_another_drive_replaces_the_only_source_only_if_that_is_allowed(drive, run, monkeypatch):
    run(card := drive("card", a=0, b=1))
    drive("card", a=2, b=3)
    monkeypatch.setattr(drives, "folder_mark", lambda folder: "1 another-volume")
    with pytest.raises(shotseek.InputError, match="holds other videos than it did"):
        run(card)
    assert run(allow_removal=True).decoded == {"cpu": 2}


def test_a_drive_that_is_mounted_elsewhere_is_not_read_again(two, run, store, monkeypatch):
    (one, other), ids = two, places(store).keys()
    real = digests.file_sha256
    monkeypatch.setattr(digests, "file_sha256", lambda p: 1 / 0 if p.suffix == ".mp4" else real(p))

    def is_found(summary, *where):
        assert (summary.decoded, places(store).keys()) == ({}, ids)
        assert [(s.place, s.connected) for s in summary.sources] == [(str(p), True) for p in where]

    is_found(run(named := other.rename(other.with_name("named"))), one, named)
    (mount := store.parent / "media/DISK 1").mkdir(parents=True)
    monkeypatch.setattr(drives, "mounted_drives", lambda: [store.parent, mount])
    mounted = named.rename(mount / "named")
    is_found(run(), one, mounted)
    for old, new in ((one, named), (mounted, one), (named, mounted)):
        old.rename(new)
    monkeypatch.setattr(digests, "file_sha256", real)  # one name now stands for the other's file
    is_found(run(), mounted, one)
    assert shotseek.open(store).file("other:/day/c_1") == one / "day/c.mp4"


def test_a_drive_with_some_of_its_videos_is_not_taken_for_it(two, drive, run, monkeypatch):
    _, other = two
    other.rename(other.with_name("away"))
    backup = drive("backup", a=2, z=9)
    monkeypatch.setattr(drives, "mounted_drives", lambda: [backup])
    assert not run().published
    assert [each.videos for each in run(backup).sources] == [2, 2, 2]


def test_the_mounted_drives_are_those_of_disks(tmp_path, monkeypatch):
    (tmp_path / "mounts").write_text(
        "/dev/sdb1 /media/me/My\\040Disk exfat rw 0 0\nproc /proc proc rw 0 0\n"
        "nas:/films /mnt/nas nfs4 rw 0 0\nE:\\134 /mnt/e 9p rw 0 0\n"
    )
    monkeypatch.setattr(operating_system, "PROCESS", tmp_path)
    assert [*map(str, operating_system.mounted_drives())] == ["/media/me/My Disk", "/mnt/e"]


def test_each_source_has_its_own_guard(drive, run):
    other = drive("other", a=4, b=5, c=6)
    run([drive("one", a=0, b=1, c=2, d=3), other])
    for name in "ab":
        (other / f"{name}.mp4").unlink()
    with pytest.raises(shotseek.InputError, match="2 of the source other's 3 videos are gone"):
        run()


def test_a_damaged_generation_is_not_replaced_while_a_drive_is_away(two, run, store):
    away = two[1].rename(two[1].with_name("away"))
    next(store.glob("generations/*/manifest.json")).unlink()
    with pytest.raises(shotseek.InputError, match="nothing was removed"):
        run()
    away.rename(two[1])
    assert (run().decoded, len(places(store))) == ({}, 4)


def test_v3c_keeps_its_official_ids_in_any_source(run, store, tmp_path):
    for first, (folder, video) in enumerate([("V3C1", "1"), ("V3C2", "2"), ("V3C2", "1")]):
        write_v3c(tmp_path / folder, video, 5, [(0, 4)], first=first)
    run([tmp_path / "V3C1", tmp_path / "V3C2"])
    (tmp_path / "V3C1").rename(tmp_path / "away")
    assert not run().published
    assert {hit.shot for hit in shotseek.open(store).shots()} == {
        *("shot1_1", "shot2_1", "shotV3C2:/1_1")
    }


def test_a_copy_within_another_source_is_not_taken_for_it(two, drive, run, store, monkeypatch):
    one, other = two
    shutil.copytree(other, one / "other")
    run()
    before = places(store)
    other.rename(other.with_name("away"))
    monkeypatch.setattr(drives, "mounted_drives", lambda: [one])
    assert (run().published, places(store)) == (False, before)


def test_an_older_copy_does_not_cost_an_unplugged_drive_its_videos(two, drive, run, store):
    one, other = two
    drive("other", d=4)
    run(one)
    before = places(store)
    away, copy = other.rename(other.with_name("away")), drive("copy", a=2, d=4)
    with pytest.raises(shotseek.InputError, match="older or partial copy of other"):
        run(copy)
    assert run([one, copy]).decoded == {}
    assert before.items() < places(store).items()

    (away / "d.mp4").unlink()  # which on the drive itself is a deletion
    summary = run([one, away], drop_sources="copy")
    assert [(s.name, s.place, s.videos) for s in summary.sources[1:]] == [("other", str(away), 2)]


def test_a_source_that_is_named_for_a_dropped_one_moves_no_other(two, drive, run, store):
    run(drive("new", a=4, b=5), drop_sources="other")
    assert [*places(store)] == ["a", "b", "new:/a", "new:/b"]


def test_a_link_to_a_source_is_no_other_source(two, drive, run, store):
    (link := store.with_name("link")).symlink_to(two[1])
    assert not run([two[0], link]).published
    (two[0] / "out").symlink_to(drive("third", a=4))
    for within in (link / "day", two[0] / "out"):
        with pytest.raises(shotseek.InputError, match="indexed twice"):
            run(add_sources=within)


def test_the_only_source_may_be_made_anew_on_its_drive(drive, run, store):
    run(videos := drive("videos", a=0, b=1))
    videos.rename(videos.with_name("old"))
    drive("videos", a=2, b=3)
    with pytest.raises(shotseek.NotFoundError, match="has changed since it was indexed"):
        shotseek.open(store).file("a_1")
    assert shotseek.open(store).sources()[0].connected
    assert run().decoded == {"cpu": 2}


def test_new_settings_do_not_hide_an_unplugged_drive(two, run):
    away = two[1].rename(two[1].with_name("away"))
    with pytest.raises(shotseek.InputError, match=r"could not be searched.* Connect the drive"):
        run(sampling="adaptive")
    assert run(sampling="adaptive", allow_removal=True).models == {"colours": 4}
    away.rename(two[1])
    assert run().models == {"colours": 8}


def test_an_unknown_protocol_is_named_as_the_fault(run):
    with pytest.raises(shotseek.InputError, match="fsspec knows no such protocol"):
        run("s4://bucket/films")
