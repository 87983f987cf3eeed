"""shotseek from files to sealed segments: hashing, planning and the supervised worker."""

import time
from pathlib import Path

import numpy as np

from benchmarks.extraction.floor import warm_nvdec
from benchmarks.extraction.trial import Trial, peak_gigabytes
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.indexing.stages.catalogue import known_shots
from shotseek.pipeline.indexing.stages.extract import BatchReport, extract_batch
from shotseek.pipeline.indexing.stages.plan import plan_batches
from shotseek.pipeline.indexing.worker import supervisor
from shotseek.pipeline.indexing.worker.engines import Setup
from shotseek.pipeline.indexing.worker.extracting import rehearse
from shotseek.pipeline.sources.collection import read_collection
from shotseek.pipeline.store.features import backbone_column
from shotseek.pipeline.store.store import Store


def main(trial: Trial) -> None:
    machine = Machine(Path(trial.weights), trial.device)
    columns = [backbone_column(name, machine.weights) for name in trial.names]
    supervisor.call(rehearse, trial.backbones, Setup.find(trial.backbones, machine))
    if trial.device == "cuda":
        supervisor.call(warm_nvdec, next(iter(trial.spans)), 0)

    ready, report = time.time(), BatchReport()
    store = Store.open_or_create(Path(trial.folder, "store"))
    videos = read_collection(Path(trial.source), "msb", store.video_digests()).videos
    for batch in plan_batches(store, videos, columns, on_gpu=trial.device != "cpu"):
        report.add(extract_batch(store, batch, machine))
    seconds = time.time() - ready

    assert report.decoded_by.total() == len(trial.videos), report
    memory = peak_gigabytes() + supervisor.call(peak_gigabytes)
    trial.report(
        ready, seconds, parts=report.seconds, peak_memory_gb=memory, decoded_by=report.decoded_by
    )
    keys = np.concatenate([shots.keys for shots in known_shots(store, videos) if shots])
    for column in columns:
        trial.save_means(column.name, list(store.column(column).read(keys)))


if __name__ == "__main__":
    main(Trial.given())
