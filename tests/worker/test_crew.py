"""Several workers on one machine."""

import os
import threading

import pytest

import shotseek
from shotseek.pipeline.indexing.driver import IndexRun, check
from shotseek.pipeline.indexing.request import IndexRequest
from shotseek.pipeline.indexing.stages import plan
from shotseek.pipeline.indexing.stages.crew import LocalCrew, workers_for_gpu
from shotseek.pipeline.indexing.stages.extract import extract_batch
from shotseek.pipeline.indexing.stages.failures import Failures
from shotseek.pipeline.indexing.worker import supervisor
from shotseek.pipeline.sources.collection import read_collection
from shotseek.pipeline.store.store import Store
from tests.support.videos import write_video


@pytest.mark.usefixtures("faulty_decoder")
def test_two_workers_share_the_videos_and_a_crash_costs_one(weights, tmp_path, monkeypatch):
    for number, name in enumerate(["a", "crash", "b", "c"]):
        write_video(tmp_path / f"in/{name}.mp4", 25, first=100 * number)
    monkeypatch.setattr(plan, "BATCH_VIDEOS", 1)
    both_at_work, processes = threading.Barrier(2, timeout=120), {}

    def extract(store, batch, machine, advance):
        if threading.get_ident() not in processes:
            processes[threading.get_ident()] = supervisor.call(os.getpid)
            both_at_work.wait()
        return extract_batch(store, batch, machine, advance)

    store, options = tmp_path / "store", {"backbones": ["number"], "weights": str(weights())}
    request = IndexRequest.of(store=store, source=tmp_path / "in", shots="whole", **options)
    with IndexRun(check(request)) as run:
        videos = read_collection(tmp_path / "in", "whole", Store(store).video_digests()).videos
        summary = run.complete(LocalCrew(store, run.job.machine, 2, extract))
    assert len(set(processes.values())) == 2
    assert (summary.decoded, [each.video for each in summary.failed]) == ({"cpu": 3}, ["crash"])
    firsts = [shotseek.open(store).features("number", name)[0, 0] for name in "abc"]
    assert firsts == [6, 206, 306]
    assert [*Failures(Store(store), "pyav").among(videos).values()] == [
        "cannot be decoded: the decoder crashed (Segmentation fault)"
    ]


def test_a_gpu_gets_as_many_workers_as_its_cores_and_memory_allow():
    machines = [(16, 80 << 30), (8, 80 << 30), (16, 8 << 30), (2, 80 << 30), (64, None)]
    assert [workers_for_gpu(*machine) for machine in machines] == [3, 2, 1, 1, 3]
