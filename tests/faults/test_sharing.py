"""Writers, readers and gc on one store at once."""

import pytest

import shotseek
from shotseek.pipeline.common.errors import StoreBusy
from shotseek.pipeline.indexing import housekeeping
from shotseek.pipeline.indexing.driver import IndexRun, check
from shotseek.pipeline.indexing.request import IndexRequest
from shotseek.pipeline.indexing.stages import plan
from shotseek.pipeline.store import compaction
from shotseek.pipeline.store.store import Store
from tests.faults.writers import Writer
from tests.support.runs import contents, same


def test_writers_that_start_together_take_turns(archive):
    archive.put(a=0, b=1, c=2)
    writers = [Writer(archive) for _ in range(3)]
    assert not any([writer.was_killed() for writer in writers])  # noqa: C419 (waits for each)
    assert sorted(len(writer.extracted) for writer in writers) == [0, 0, 3]
    assert [writer.summary.generation for writer in writers] == [1, 1, 1]
    archive.check_equals(archive.fresh())


def test_during_a_run_searches_go_on_and_gc_and_other_runs_stand_back(archive, cli):
    archive.put(a=0)
    archive.index()
    before = archive.contents()
    archive.put(b=1)

    def meanwhile(batch):
        assert "nothing was removed" in cli("gc", "--store", archive.store).out
        with pytest.raises(StoreBusy):
            IndexRun(check(IndexRequest.of(store=archive.store)), wait=False)
        archive.check_equals(before)

    assert archive.index(on_batch=meanwhile).decoded == {"cpu": 1}
    archive.check_equals(archive.fresh())


def test_gc_leaves_a_reader_its_generation_model_and_rows(archive):
    archive.put(a=0, b=1)
    archive.index()
    before = archive.contents()
    with shotseek.open(archive.store) as reader:
        reader.features("number", "a_1")  # the model and the indexes are not yet open
        archive.put(b=2)
        archive.index()
        assert shotseek.gc(archive.store).in_use
        assert same(contents(reader), before)
    cleanup = shotseek.gc(archive.store)
    assert (cleanup.in_use, cleanup.freed_bytes > 0) == (False, True)
    assert same(contents(reader), archive.fresh())


def test_gc_leaves_a_worker_that_outlived_its_run_its_draft(archive):
    archive.put(a=0)
    archive.index()
    with Store(archive.store).draft() as draft:
        shotseek.gc(archive.store)
        assert draft.exists()


def test_gc_leaves_what_a_stopped_run_has_extracted(archive, monkeypatch):
    archive.put(a=0)
    archive.index()
    archive.put(b=1, c=2)
    monkeypatch.setattr(plan, "BATCH_VIDEOS", 1)
    with pytest.raises(ZeroDivisionError):
        archive.index(on_batch=lambda batch: 1 / 0)
    assert shotseek.gc(archive.store).segments_rewritten
    shotseek.gc(archive.store)
    assert archive.index().decoded == {"cpu": 1}


def test_a_removed_video_keeps_its_rows_until_gc(archive):
    archive.put(a=0, b=1)
    archive.index()
    for collect, decoded in ((False, {}), (True, {"cpu": 1})):
        archive.remove("b")
        archive.index()
        if collect:
            shotseek.gc(archive.store)
            assert not archive.index().published
        archive.put(b=1)
        assert archive.index().decoded == decoded


def test_many_small_updates_are_compacted(archive, monkeypatch):
    monkeypatch.setattr(housekeeping, "MOST_SMALL_SEGMENTS", 2)
    monkeypatch.setattr(compaction, "BLOCK_BYTES", 1000)
    for clip in range(6):
        archive.put(**{f"v{clip}": clip})
        archive.index()
        assert len(archive.folders("segments/number-*/*")) <= 2
        assert len(archive.folders("generations/*")) <= 2
    archive.check_equals(archive.fresh())
