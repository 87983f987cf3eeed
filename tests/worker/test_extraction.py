import errno
import os
import resource
import time
from dataclasses import replace

import pytest

from shotseek.extractors import engine
from shotseek.extractors.decoders.pyav import PyAVReader
from shotseek.pipeline.common.digests import DigestCache
from shotseek.pipeline.common.errors import ShotseekError
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.indexing import estimates
from shotseek.pipeline.indexing.stages import plan
from shotseek.pipeline.indexing.stages.catalogue import known_shots
from shotseek.pipeline.indexing.stages.extract import extract_batch, extract_here, release_networks
from shotseek.pipeline.indexing.worker import extracting, supervisor, watch
from shotseek.pipeline.sources.collection import read_collection
from shotseek.pipeline.store.features import backbone_column
from shotseek.pipeline.store.store import Store
from tests.support.probes import number_probe, segfault
from tests.support.videos import write_video

pytestmark = pytest.mark.usefixtures("faulty_decoder")


class Run:
    """One-second videos in the order of their names, planned as one batch."""

    def __init__(self, folder, weights, names):
        self.machine = Machine(weights, "cpu")
        self.store = Store.open_or_create(folder / "store")
        self.column = backbone_column("number", weights)
        for at, name in enumerate(names):
            write_video(folder / "in" / str(at) / f"{name}.mp4", 25, first=100 * at)
        found = read_collection(folder / "in", "whole", DigestCache(folder / "digests")).videos
        self.videos = dict(zip(names, found, strict=True))
        self.batch = self.plan("number")

    def plan(self, *backbones):
        columns = [backbone_column(name, self.machine.weights) for name in backbones]
        [batch] = plan.plan_batches(self.store, list(self.videos.values()), columns, on_gpu=False)
        return batch

    def stored(self):
        shots = known_shots(self.store, list(self.videos.values()))
        return {
            name: self.store.column(self.column).read(each.keys).values.ravel().tolist()
            for name, each in zip(self.videos, shots, strict=True)
            if each
        }


@pytest.fixture
def planned(tmp_path, weights):
    yield lambda *names: Run(tmp_path, weights(), names)
    release_networks()


def test_a_hang_or_a_crash_costs_one_video_and_a_kill_none(planned, monkeypatch):
    monkeypatch.setattr(watch, "HANG_SECONDS", 2)
    run, steps = planned("a", "hang", "killed", "crash", "b"), []
    report = extract_batch(run.store, run.batch, run.machine, steps.append)
    assert report.failed == {
        run.videos["hang"].key: "cannot be decoded: the decoder hung (no progress for 2 s)",
        run.videos["crash"].key: "cannot be decoded: the decoder crashed (Segmentation fault)",
    }
    assert run.stored() == {"a": [6, 18], "killed": [206, 218], "b": [406, 418]}
    assert (report.decoded_by, sum(steps)) == ({"cpu": 3}, 5)


def test_a_retry_does_only_what_is_missing_and_loads_no_network_again(planned):
    run = planned("a", "b")
    first = extract_batch(run.store, replace(run.batch, work=run.batch.work[:1]), run.machine)
    second = extract_batch(run.store, run.batch, run.machine)
    assert first.decoded_by == second.decoded_by == {"cpu": 1}
    assert ("loading networks" in first.seconds, "loading networks" in second.seconds) == (1, 0)
    assert run.stored() == {"a": [6, 18], "b": [106, 118]}


def test_with_nothing_to_do_no_worker_is_called(planned, monkeypatch):
    run = planned("a")
    extract_here(run.store, run.batch, run.machine)
    monkeypatch.setattr(supervisor.Worker, "call", lambda *_: pytest.fail("it was called"))
    assert not extract_batch(run.store, run.batch, run.machine).decoded_by
    assert plan.plan_batches(run.store, [run.videos["a"]], [run.column], on_gpu=False) == []
    assert estimates.extraction_seconds([], run.machine) == 0
    monkeypatch.undo()  # before the networks are released


def test_networks_are_kept_when_the_columns_change_and_until_released(planned):
    run = planned("a")

    def loads(*backbones):
        report = extract_here(run.store, run.plan(*backbones), run.machine)
        run.store = Store.open_or_create(run.store.path.with_name(f"{run.store.path.name}+"))
        return "loading networks" in report.seconds

    assert [loads("number", "colour"), loads("colour"), loads("number")] == [True, False, False]
    release_networks()
    assert loads("number")


def test_a_changed_or_vanished_file_waits_even_if_it_cannot_be_decoded(planned):
    run = planned("longer", "junk", "gone", "a")
    write_video(run.videos["longer"].path, 30)
    run.videos["junk"].path.write_bytes(b"junk")
    run.videos["gone"].path.unlink()
    report = extract_batch(run.store, run.batch, run.machine)
    assert report.changed == {run.videos[name].key for name in ("longer", "junk", "gone")}
    assert (report.failed, list(run.stored())) == ({}, ["a"])


def test_a_finished_video_is_committed_while_the_next_is_still_read(planned, monkeypatch):
    monkeypatch.setattr(extracting, "COMMIT_SECONDS", 0.2)
    monkeypatch.setattr(engine, "LULL_SECONDS", 0.05)
    run, frames = planned("a", "slow"), PyAVReader.__iter__

    def slow_until_interrupted(reader):
        if reader._path.stem == "slow":
            deadline = time.monotonic() + 60
            while not Store(run.store.path).feature_columns() and time.monotonic() < deadline:
                time.sleep(0.05)
            raise KeyboardInterrupt
        return frames(reader)

    monkeypatch.setattr(PyAVReader, "__iter__", slow_until_interrupted)
    with pytest.raises(KeyboardInterrupt):
        extract_here(run.store, run.batch, run.machine)
    assert run.stored() == {"a": [6, 18]}


def test_the_estimate_counts_what_is_missing_and_writes_nothing(planned, monkeypatch):
    run = planned("a", "b")
    batch, files = run.plan("number", "numbers"), sorted(run.store.path.rglob("*"))
    assert estimates.extraction_seconds([batch], run.machine) > 0
    assert sorted(run.store.path.rglob("*")) == files

    # With made-up timings: a frame or a clip takes 1,000 s, and a second of video 100 s to decode.
    monkeypatch.setattr(supervisor, "call", lambda *_: (0, 1000))
    monkeypatch.setattr(estimates, "_decoding_cost", lambda *_: estimates.Cost(100, 100))
    assert estimates.extraction_seconds([batch], run.machine) == pytest.approx(6200, abs=50)
    extract_here(run.store, run.batch, run.machine)
    batch = run.plan("number", "numbers")
    assert estimates.extraction_seconds([batch], run.machine) == pytest.approx(2200, abs=50)


def test_a_disk_that_takes_no_more_fails_no_video(planned):
    run = planned("a")
    supervisor.call(resource.setrlimit, resource.RLIMIT_FSIZE, (100, 100))
    with pytest.raises(OSError, match=os.strerror(errno.EFBIG)):
        extract_batch(run.store, run.batch, run.machine)


def test_a_network_that_crashes_fails_no_video(planned):
    run = planned("a")
    batch = replace(run.batch, backbones=(number_probe(segfault),))
    with pytest.raises(ShotseekError, match=r"^The process that .* crashed \(Segmentation fault\)"):
        extract_batch(run.store, batch, run.machine)


def test_batches_shrink_towards_the_end_so_that_workers_finish_together():
    work = [plan.Work(None, None, 480.0)] * 7500  # V3C1
    sizes = [len(part) for part in plan.split(work, plan.GPU_BATCH_SECONDS)]
    assert (sum(sizes), sizes[0], sizes[-9:-1]) == (7500, 60, [4] * 8)
    assert sizes == sorted(sizes, reverse=True)
