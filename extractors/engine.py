"""Run backbones over many videos: threads decode while batches fill across shots and videos."""

import os
import queue
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

from extractors.backbones.catalogue import Backbone
from extractors.backbones.loaders import Network
from extractors.decoders.decord import DecordReader
from extractors.decoders.pyav import PyAVReader
from extractors.errors import DecodeError
from extractors.frames import Reader
from extractors.runtime import Runtime, keep_freed_memory
from extractors.shots import Unit
from extractors.video import Input, Job, Output, VideoPass

# On a CPU a batch that stays in the cache is fastest; a GPU needs a large one to be busy.
CPU_BATCH: dict[Unit, int] = {"frame": 8, "clip": 1}
GPU_BATCH: dict[Unit, int] = {"frame": 128, "clip": 16}
GPU_DECODERS = 7  # the NVDEC engines of an H100
CORES_PER_CPU_DECODER = 8
QUEUE_LENGTH = 32  # a clip is 4.8 MB

Progress = Callable[[int, float], None]  # (job's index, seconds of it decoded so far)


@dataclass(frozen=True)
class Finished:
    """A job's end: its output, which the receiver closes, or why there is none."""

    index: int
    outcome: Output | DecodeError


class Abandoned(Exception):
    """Unwinds a decoding thread once nobody takes its frames."""


class Engine:
    """Keeps its networks between runs, and loads each only when a batch needs it."""

    def __init__(
        self, weights: Mapping[str, Path], runtime: Runtime, decoder: str = "pyav"
    ) -> None:
        self.runtime = runtime
        self.seconds: dict[str, float] = defaultdict(float)
        self._weights, self._decoder = weights, decoder
        self._networks: dict[str, Network] = {}
        on_cpu = runtime.gpu is None
        self._batch_sizes = CPU_BATCH if on_cpu else GPU_BATCH
        cpu_decoders = max(1, (os.cpu_count() or 1) // CORES_PER_CPU_DECODER)
        self._decoding_threads = cpu_decoders if on_cpu else GPU_DECODERS
        keep_freed_memory()

    def run(
        self,
        jobs: Sequence[Job],
        backbones: Sequence[Backbone],
        scratch: Path | None = None,
        progress: Progress = lambda index, seconds: None,
    ) -> Generator[Finished, None, None]:
        """Yield each job once its features are complete, in no fixed order."""
        decoded: queue.Queue[tuple[Output, Input] | Finished | BaseException]
        decoded = queue.Queue(QUEUE_LENGTH)
        abandoned = threading.Event()

        def hand_over(item: tuple[Output, Input] | Finished | BaseException) -> None:
            while not abandoned.is_set():
                try:
                    return decoded.put(item, timeout=0.1)
                except queue.Full:
                    continue
            raise Abandoned

        def reached(index: int, seconds: float) -> None:
            if abandoned.is_set():
                raise Abandoned
            progress(index, seconds)

        def decode(index: int) -> None:
            try:
                report = partial(reached, index)
                outcome = self._decode(jobs[index], backbones, scratch, hand_over, report)
                hand_over(Finished(index, outcome))
            except BaseException as error:
                hand_over(error)

        with ThreadPoolExecutor(self._decoding_threads, "decode") as pool:
            try:
                for index in range(len(jobs)):
                    pool.submit(decode, index)
                yield from self._infer(decoded.get, len(jobs), backbones)
            finally:
                abandoned.set()
                pool.shutdown(cancel_futures=True)

    def _readers(self, path: Path) -> list[Reader]:
        """The ways to decode a file, best first."""
        if self._decoder == "decord":
            return [DecordReader(path)]
        on_gpu = [] if self.runtime.gpu is None else [PyAVReader(path, self.runtime.gpu)]
        return [*on_gpu, PyAVReader(path)]

    def _decode(
        self,
        job: Job,
        backbones: Sequence[Backbone],
        scratch: Path | None,
        hand_over: Callable[[tuple[Output, Input]], None],
        reached: Callable[[float], None],
    ) -> Output | DecodeError:
        units = {backbone.unit for backbone in backbones}
        for reader in self._readers(job.path):
            # A new output for each try: a failed one may still have frames waiting in a batch.
            output = Output(job, backbones, scratch)
            try:
                for item in VideoPass(job, reader, output, reached).inputs(units):
                    hand_over((output, item))
                return output
            except DecodeError as error:
                failure = error
        return failure

    def _infer(
        self,
        receive: Callable[[], tuple[Output, Input] | Finished | BaseException],
        job_count: int,
        backbones: Sequence[Backbone],
    ) -> Iterator[Finished]:
        batches: dict[Unit, list[tuple[Output, Input]]] = {"frame": [], "clip": []}
        decoded: list[Finished] = []
        while job_count:
            started = time.perf_counter()
            item = receive()
            self.seconds["waiting for frames"] += time.perf_counter() - started
            if isinstance(item, BaseException):
                raise item
            if isinstance(item, Finished):
                decoded.append(item)
                job_count -= 1
            else:
                batches[item[1].unit].append(item)
            for unit, batch in batches.items():
                if len(batch) >= (self._batch_sizes[unit] if job_count else 1):
                    self._run_batch(batch, [each for each in backbones if each.unit == unit])
                    batch.clear()
            unfinished = {output for batch in batches.values() for output, _ in batch}
            yield from (each for each in decoded if each.outcome not in unfinished)
            decoded = [each for each in decoded if each.outcome in unfinished]

    def _run_batch(self, batch: list[tuple[Output, Input]], backbones: list[Backbone]) -> None:
        pixels = torch.from_numpy(np.stack([item.pixels for _, item in batch]))
        pixels = pixels.to(self.runtime.device)
        for backbone in backbones:
            wanted = [at for at, (out, item) in enumerate(batch) if out.wants(backbone, item.shot)]
            if not wanted:
                continue
            network = self._network(backbone)
            started = time.perf_counter()
            features = network(pixels[wanted]).cpu().numpy()
            self.seconds[backbone.name] += time.perf_counter() - started
            for at, row in zip(wanted, features, strict=True):
                output, item = batch[at]
                output.spools[backbone.name].write(item.row, row)

    def _network(self, backbone: Backbone) -> Network:
        if backbone.name not in self._networks:
            started = time.perf_counter()
            weights = self._weights[backbone.name]
            self._networks[backbone.name] = Network(backbone, weights, self.runtime)
            self.seconds["loading networks"] += time.perf_counter() - started
        return self._networks[backbone.name]
