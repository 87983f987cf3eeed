"""The floor: our networks alone on ready tensors, and decoding alone with no frame converted."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import torch

from benchmarks.extraction.trial import Trial
from shotseek.extractors.backbones.catalogue import SIDE, Backbone
from shotseek.extractors.backbones.weights import find_weights
from shotseek.extractors.decoders.nvdec import NvdecReader, on_nvdec
from shotseek.extractors.engine import NVDEC_STREAMS, Engine
from shotseek.extractors.runtime import choose_runtime
from shotseek.extractors.sampling import CLIP_FRAMES
from shotseek.extractors.shots import first_rows
from shotseek.operating_system import usable_cores


def time_network(engine: Engine, backbone: Backbone, count: int) -> float:
    size, frames = engine.batch_sizes[backbone.unit], [CLIP_FRAMES] * (backbone.unit == "clip")
    shape = size, *frames, SIDE, SIDE, 3
    pictures = torch.randint(256, shape, dtype=torch.uint8, device=engine.runtime.device).unbind()
    started = time.perf_counter()
    batches = [pictures[: count - start] for start in range(0, count, size)]
    for running in [engine.features(backbone, batch) for batch in batches]:
        running.result()
    return time.perf_counter() - started


def warm_nvdec(path: str, gpu: int) -> None:
    """The driver loads its decoder once for each process, which is part of starting up."""
    next(iter(NvdecReader(Path(path), gpu))).render(SIDE, SIDE)


def time_decoding(paths: list[str], gpu: int | None) -> float:
    def decode(path: str) -> None:
        with av.open(path, hwaccel=None if gpu is None else on_nvdec(gpu)) as container:
            container.streams.video[0].thread_type = "AUTO" if gpu is None else "NONE"
            for _ in container.decode(video=0):
                pass

    with ThreadPoolExecutor(usable_cores() if gpu is None else NVDEC_STREAMS) as pool:
        if gpu is not None:
            warm_nvdec(paths[0], gpu)
        started = time.perf_counter()
        list(pool.map(decode, paths))
    return time.perf_counter() - started


def main(trial: Trial) -> None:
    weights = {each.name: find_weights(each, Path(trial.weights)) for each in trial.backbones}
    engine = Engine(weights, choose_runtime(trial.device))
    for backbone in trial.backbones:
        engine.rehearse(backbone)
    ready, parts = time.time(), {}
    for backbone in trial.backbones:
        count = sum(first_rows(spans, backbone.unit)[-1] for spans in trial.videos.values())
        parts[backbone.name] = time_network(engine, backbone, count)
    networks, gpu = sum(parts.values()), engine.runtime.gpu
    parts["decoding"] = decoding = time_decoding(list(trial.videos), gpu)
    trial.report(
        ready, networks + decoding if gpu is None else max(networks, decoding), parts=parts
    )


if __name__ == "__main__":
    main(Trial.given())
