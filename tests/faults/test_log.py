"""Checkpoints, and a log that has lost entries."""

import os
import shutil

import pytest

import shotseek
from shotseek.pipeline.store import recovery
from shotseek.pipeline.store import store as store_module
from shotseek.pipeline.store.history import History
from shotseek.pipeline.store.log import Log
from shotseek.pipeline.store.store import Store
from tests.faults.test_repair import flip_a_bit
from tests.support.runs import run_index


@pytest.fixture(scope="module")
def built(new_archive):
    """Its log has settings, batches, generations and merges, and it has been swept."""
    archive = new_archive()
    archive.put(a=0)
    archive.index()
    archive.put(b=1)
    archive.index()
    shotseek.gc(archive.store)
    archive.put(c=2)
    archive.index()
    shutil.copytree(archive.store, archive.folder / "sound")
    return archive, archive.contents()


def restored(built, checkpoints):
    archive, _ = built
    shutil.rmtree(archive.store)
    shutil.copytree(archive.folder / "sound", archive.store, copy_function=copy)
    if not checkpoints:
        shutil.rmtree(archive.store / "checkpoints")
    return archive


def copy(source, target):
    """Sealed files never change, and links to them are quicker."""
    return (os.link if "/segments/" in source else shutil.copy2)(source, target)


def replayed(store):
    history = History()
    for entry in Log(store).after(0):
        history.apply(entry)
    return history


def in_use(history):
    return {segment.path for segment in history.written}, history.latest["generation"]


def test_an_opening_reads_only_what_follows_the_checkpoint(built, monkeypatch):
    archive = restored(built, checkpoints=True)
    Store(archive.store).commit({"faulty": []})
    expected, numbers, read = replayed(archive.store), [], Log.read
    monkeypatch.setattr(
        Log, "read", lambda log, number: numbers.append(number) or read(log, number)
    )
    history = Store(archive.store).history
    assert numbers == [expected.commits]
    assert vars(history) == vars(expected)
    assert list(history.segments.items()) == list(expected.segments.items())
    assert list(history.published) == list(expected.published)


def test_a_long_run_leaves_checkpoints_as_it_goes(tmp_path, monkeypatch):
    monkeypatch.setattr(store_module, "CHECKPOINT_COMMITS", 3)
    store = Store.open_or_create(tmp_path)
    for number in range(10):
        store.commit({"number": number})
    assert sorted(int(path.stem) for path in tmp_path.glob("checkpoints/*")) == [6, 9]


def test_a_damaged_checkpoint_is_passed_over_and_written_anew(built):
    archive = restored(built, checkpoints=True)
    newest = archive.folders("checkpoints/*")[-1]
    sound = newest.read_bytes()
    flip_a_bit(newest, at=len(sound) // 2)
    assert vars(Store(archive.store).history) == vars(replayed(archive.store))
    archive.index()
    assert newest.read_bytes() == sound


def test_a_checkpoint_stands_in_for_the_whole_log(built):
    archive = restored(built, checkpoints=True)
    shutil.rmtree(archive.store / "log")
    (archive.store / "head").unlink()
    assert not run_index(None, archive.store).published
    shotseek.gc(archive.store)
    archive.check_equals(built[1])


def test_a_reader_follows_on_past_an_entry_that_only_a_checkpoint_holds(tmp_path):
    reader, writer = Store.open_or_create(tmp_path), Store(tmp_path)
    writer.commit({"word": "old"})
    assert reader.latest("word") == "old"
    writer.commit({"word": "new"})
    writer.checkpoint()
    writer.log.path(2).unlink()
    assert reader.latest("word") == "new"


def test_sealed_folders_stand_in_for_any_one_entry(built):
    archive = restored(built, checkpoints=False)
    sound, log = replayed(archive.store), Log(archive.store)
    for number in range(1, sound.commits + 1):
        entry, content = log.read(number), log.path(number).read_bytes()
        log.path(number).write_bytes(content[:-9])
        history = Store(archive.store).history
        assert in_use(history) == in_use(sound)
        settings = None if "settings" in entry else sound.latest["settings"]
        assert history.latest.get("settings") == settings
        log.path(number).write_bytes(content)


@pytest.mark.parametrize("lost", ["*1.json", "*[2-9].json", "*"])
def test_after_a_loss_nothing_is_swept_or_extracted_again(built, capsys, lost):
    archive = restored(built, checkpoints=False)
    for path in archive.folders(f"log/{lost}"):
        path.unlink()
    recovery._warn_once.cache_clear()
    shotseek.gc(archive.store)
    assert "give the next `index` its source and options again" in capsys.readouterr().err
    with pytest.raises(shotseek.InputError, match="remembers no source"):
        run_index(None, archive.store)
    summary = archive.index()
    assert (summary.decoded, summary.published) == ({}, False)
    archive.check_equals(built[1])


def test_what_no_folder_can_tell_is_an_error_and_nothing_is_deleted(built):
    archive = restored(built, checkpoints=False)
    shutil.rmtree(archive.store / "log")
    archive.folders("segments/number-*/*/zarr.json")[0].unlink()
    before = archive.folders("*/*/*")
    for command in (shotseek.verify, shotseek.gc, lambda _: archive.index()):
        with pytest.raises(shotseek.StoreError, match="from a backup"):
            command(archive.store)
    assert archive.folders("*/*/*") == before


def test_a_store_that_lacks_its_marker_names_it(built):
    archive = restored(built, checkpoints=True)
    (archive.store / "shotseek.json").unlink()
    for command in (shotseek.open, shotseek.gc, lambda _: archive.index()):
        with pytest.raises(shotseek.StoreError, match=r"damaged: .*shotseek\.json is missing"):
            command(archive.store)


def test_gc_beside_a_reader_does_not_grow_the_store_and_reports_truly(built):
    archive = restored(built, checkpoints=True)

    def size():
        files = {path.stat().st_ino: path for path in archive.folders("**/*") if path.is_file()}
        return sum(path.stat().st_size for path in files.values() if path.name != "head")

    with shotseek.open(archive.store) as reader:
        reader.features("number", "a_1")
        before, cleanup = size(), shotseek.gc(archive.store)
        assert (cleanup.in_use, cleanup.segments_rewritten) == (True, 0)
        assert cleanup.freed_bytes == before - size() > 0  # the older generation
    before, cleanup = size(), shotseek.gc(archive.store)
    assert (cleanup.in_use, cleanup.segments_rewritten > 0) == (False, True)
    assert cleanup.freed_bytes == before - size()
