"""A source that changes between runs, or during one."""

import os
import shutil

import pytest

import shotseek
from shotseek.pipeline.common import digests
from shotseek.pipeline.indexing.settings import Settings
from shotseek.pipeline.indexing.stages.extract import BatchReport
from shotseek.pipeline.sources import collection
from shotseek.pipeline.store.store import Store
from tests.support.runs import run_index


@pytest.fixture
def archive(archive):
    archive.put(a=0, b=1, c=2, d=3)
    archive.index()
    return archive


def test_removing_over_half_needs_the_flag(archive, cli, server):
    archive.remove("a", "b", "c")
    refused = cli("index", "--store", archive.store)
    assert refused.code == 1
    assert "3 of the store's 4 videos are gone" in refused.err
    assert shotseek.open(archive.store).status().videos == 4
    assert cli("index", "--store", archive.store, "--allow-removal", "--json").json()["videos"] == 1


def test_removing_half_moving_all_and_replacing_all_need_none(archive):
    archive.put(a=4, b=5, c=6, d=7)
    assert archive.index().decoded == {"cpu": 4}
    for name in "abcd":
        archive.move(name, name * 2)
    assert archive.index().decoded == {}
    archive.remove("aa", "bb")
    assert archive.index().videos == 2
    archive.check_equals(archive.fresh())


def unmount(archive):
    archive.remove(*"abcd")


def leave_dead_links(archive):
    archive.remove(*"abc")
    for name in "abc":
        (archive.source / f"{name}.mp4").symlink_to(archive.folder / "unmounted" / name)


def empty_the_files(archive):
    for name in "abc":
        (archive.source / f"{name}.mp4").write_bytes(b"")


@pytest.mark.parametrize("mishap", [unmount, leave_dead_links, empty_the_files])
def test_a_source_that_went_away_removes_nothing(archive, mishap):
    before = archive.contents()
    mishap(archive)
    with pytest.raises(shotseek.InputError, match=r"no video files|nothing was removed"):
        archive.index()
    shotseek.gc(archive.store)
    archive.check_equals(before)


def test_a_mistyped_source_is_not_remembered(archive, new_archive):
    other = new_archive()
    other.put(z=9)
    with pytest.raises(shotseek.InputError, match="--allow-removal"):
        run_index(other.source, archive.store)
    assert Settings.of(Store(archive.store)).source == str(archive.source)


def test_a_replacement_that_keeps_size_and_time_is_noticed(archive):
    path = archive.source / "a.mp4"
    status, content = path.stat(), path.read_bytes()
    path.write_bytes(content.replace(b"Lavf", b"Lavg"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert archive.index().decoded == {"cpu": 1}


def test_a_file_that_changes_after_its_extraction_waits_too(archive):
    archive.put(e=4, f=5)
    summary = archive.index(on_batch=lambda batch: archive.put(e=6))
    assert (summary.waiting, summary.failed, summary.videos) == (["e"], [], 5)
    assert archive.index().decoded == {"cpu": 1}
    archive.check_equals(archive.fresh())


@pytest.mark.parametrize("mishap", [unmount, empty_the_files])
def test_published_videos_that_change_during_a_run_stay_as_they_were(archive, mishap):
    archive.put(e=4)
    expected = archive.fresh()
    summary = archive.index(on_batch=lambda batch: mishap(archive))
    assert len(summary.waiting) >= 3
    shotseek.gc(archive.store)
    archive.check_equals(expected)
    with pytest.raises(shotseek.InputError, match="nothing was removed"):
        archive.index()


def test_a_damaged_generation_leaves_the_guard_on(archive):
    archive.folders("generations/*/manifest.json")[0].unlink()
    archive.remove("a", "b", "c")
    assert shotseek.plan(None, archive.store).needs_allow_removal
    with pytest.raises(shotseek.InputError, match="3 of the store's 4 videos"):
        archive.index()


def test_a_worker_with_a_copy_of_the_source_stops_the_run(archive):
    archive.put(e=4)
    with pytest.raises(shotseek.InputError, match="the same source, not a copy"):
        archive.index(extract=lambda _, batch, *__: BatchReport(changed={batch.work[0].video.key}))


def test_a_run_in_which_every_file_changes_publishes_nothing(new_archive):
    archive = new_archive()
    archive.put(a=0)
    summary = archive.index(on_batch=lambda batch: archive.put(a=1))
    assert (summary.waiting, summary.published, summary.generation) == (["a"], False, 0)


def test_an_unchanged_file_is_not_read_again_even_after_a_kill_while_hashing(archive, monkeypatch):
    shutil.rmtree(archive.store / "cache")
    monkeypatch.setattr(collection, "SECONDS_BETWEEN_SAVES", 0)
    # Unlike a run, this has no last word in which to save them.
    collection.read_collection(archive.source, "auto", Store(archive.store).video_digests(), True)
    monkeypatch.setattr(digests, "file_sha256", lambda path: pytest.fail(f"{path} was read"))
    assert not archive.index().published
