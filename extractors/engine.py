"""Run backbones over many videos: threads decode while batches fill across shots and videos."""

import queue
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from shotseek.extractors import vitals
from shotseek.extractors.backbones.catalogue import Backbone
from shotseek.extractors.backbones.loaders import Network
from shotseek.extractors.batches import Batches
from shotseek.extractors.decoders import passing
from shotseek.extractors.decoders.decord import DecordReader
from shotseek.extractors.decoders.nvdec import NvdecReader
from shotseek.extractors.decoders.pyav import PyAVReader
from shotseek.extractors.errors import DecodeError, PassingError
from shotseek.extractors.frames import Pixels, Reader
from shotseek.extractors.halving import Halving, is_out_of_memory
from shotseek.extractors.lanes import Lanes
from shotseek.extractors.output import Input, Output
from shotseek.extractors.runtime import Runtime
from shotseek.extractors.sampling import CLIP_FRAMES
from shotseek.extractors.shots import Unit
from shotseek.extractors.video import Job, VideoPass
from shotseek.operating_system import keep_freed_memory, usable_cores

# On a CPU a batch that stays in the cache is fastest; a GPU needs a large one to be busy.
CPU_BATCH: dict[Unit, int] = {"frame": 4, "clip": 1}
GPU_BATCH: dict[Unit, int] = {"frame": 128, "clip": 16}
MPS_BATCH: dict[Unit, int] = {"frame": 16, "clip": 2}  # it shares a laptop's memory
NVDEC_STREAMS = 7  # the engines of an H100
TORCH_MEMORY = 0.8  # of a shared GPU's; NVDEC and CUDA's own state take the rest
CORES_PER_CPU_DECODER = 8
QUEUE_LENGTH = 32  # a clip is 4.8 MB
LULL_SECONDS = 5  # with no frame for so long, a decoded video stops waiting for a full batch

Progress = Callable[[int, float], None]  # (job's index, seconds of it decoded so far)


@dataclass(frozen=True)
class Finished:
    """A job's end: its output, which the receiver closes, or why there is none."""

    index: int
    outcome: Output | DecodeError


Decoded = tuple[Output, Input] | Finished | BaseException


class Abandoned(Exception):
    """Unwinds a decoding thread once nobody takes its frames."""


class Engine:
    """Keeps its networks between runs, and loads each only when a batch needs it."""

    def __init__(
        self, weights: Mapping[str, Path], runtime: Runtime, decoder: str = "pyav", workers: int = 1
    ) -> None:
        """`workers` is the number of engines, each in its own process, that share the device."""
        self.runtime = runtime
        self.seconds: dict[str, float] = defaultdict(float)
        self.weights = dict(weights)
        self._decoder = decoder
        self._networks: dict[Backbone, tuple[Network, Halving]] = {}
        keep_freed_memory()
        on_cuda = runtime.gpu is not None
        self.batch_sizes = GPU_BATCH if on_cuda else MPS_BATCH if runtime.on_mps else CPU_BATCH
        cores = max(1, usable_cores() // workers)
        if workers > 1:
            torch.set_num_threads(min(cores, torch.get_num_threads()))
            if on_cuda:  # or what one keeps for reuse could starve the others
                torch.cuda.set_per_process_memory_fraction(TORCH_MEMORY / workers, runtime.gpu)
        self.lanes = Lanes(runtime)
        # A video that finds NVDEC busy goes to the CPU.
        streams = -(-NVDEC_STREAMS // workers) if on_cuda else 0
        self._nvdec = threading.Semaphore(streams)
        self.decoding_threads = streams + max(1, cores // CORES_PER_CPU_DECODER)

    def run(
        self,
        jobs: Sequence[Job],
        backbones: Sequence[Backbone],
        scratch: Path | None = None,
        progress: Progress = lambda index, seconds: None,
        meanwhile: Callable[[], None] = lambda: None,
    ) -> Generator[Finished, None, None]:
        """Yield each job once its features are complete, in no fixed order.

        `meanwhile` is called often, in the caller's thread, however long the videos are.
        """
        decoded: queue.Queue[Decoded] = queue.Queue(QUEUE_LENGTH)
        abandoned = threading.Event()

        def receive() -> Decoded | None:
            with self._timed("waiting for frames"), suppress(queue.Empty):
                return decoded.get(timeout=LULL_SECONDS)
            return None

        def hand_over(index: int, item: Decoded) -> None:
            while not abandoned.is_set():
                vitals.step(jobs[index].path)  # to wait for a slow network is not to hang
                try:
                    return decoded.put(item, timeout=0.1)
                except queue.Full:
                    continue
            raise Abandoned

        def reached(index: int, seconds: float) -> None:
            if abandoned.is_set():
                raise Abandoned
            vitals.step(jobs[index].path)
            progress(index, seconds)

        def decode(index: int) -> None:
            job, send = jobs[index], partial(hand_over, index)
            try:
                with vitals.doing(job.path):
                    outcome = self.decode(job, backbones, scratch, send, partial(reached, index))
                send(Finished(index, outcome))
            except BaseException as error:
                send(error)

        batches = Batches(backbones, self.batch_sizes, self.lanes.count, self.features)
        with closing(batches), ThreadPoolExecutor(self.decoding_threads, "decode") as pool:
            try:
                for index in range(len(jobs)):
                    pool.submit(decode, index)
                yield from self._infer(receive, meanwhile, len(jobs), batches)
            finally:
                abandoned.set()
                pool.shutdown(cancel_futures=True)

    def rehearse(self, backbone: Backbone) -> int:
        """Load the network if need be, and give each lane a full batch of blanks. Says how many."""
        frames = (CLIP_FRAMES,) if backbone.unit == "clip" else ()
        shape, runtime = (*frames, backbone.side, backbone.side, 3), self.runtime
        with runtime.turn():
            blank = torch.zeros(shape, dtype=torch.uint8, device=runtime.device)
        batch = [blank] * self.batch_sizes[backbone.unit]
        running = [self.features(backbone, batch) for _ in range(self.lanes.count)]
        return sum(len(each.result()) for each in running)

    def _readers(self, path: Path) -> Generator[Reader, None, None]:
        """The ways to decode a file, best first."""
        if self._decoder == "decord":
            yield DecordReader(path)
            return
        if self.runtime.gpu is not None and self._nvdec.acquire(blocking=False):
            try:
                yield NvdecReader(path, self.runtime.gpu)
            finally:
                self._nvdec.release()
        yield PyAVReader(path)

    def decode(
        self,
        job: Job,
        backbones: Sequence[Backbone],
        scratch: Path | None,
        hand_over: Callable[[tuple[Output, Input]], None],
        reached: Callable[[float], None],
    ) -> Output | DecodeError:
        """One job in the calling thread. Its inputs are handed over, and no network is run."""
        with closing(self._readers(job.path)) as readers:
            for reader in readers:
                # A new output for each try: a failed one may still have frames waiting in a batch.
                output = Output(backbones, job.skip, scratch)
                try:
                    for item in VideoPass(job, reader, output, reached).inputs():
                        hand_over((output, item))
                    return output
                except DecodeError as error:
                    failure = error.with_traceback(None)  # which would hold its frames
                except MemoryError as error:
                    failure = PassingError.of(error)
                except RuntimeError as error:
                    if not is_out_of_memory(error):
                        raise
                    failure = PassingError("needs more GPU memory than is free")
        return passing.judged(failure, job.path)

    def _infer(
        self,
        receive: Callable[[], Decoded | None],
        meanwhile: Callable[[], None],
        job_count: int,
        batches: Batches,
    ) -> Iterator[Finished]:
        decoded: list[Finished] = []
        while job_count or decoded:
            meanwhile()
            if job_count and not batches.are_backed_up:
                item = receive()
                if isinstance(item, BaseException):
                    raise item
                if isinstance(item, Finished):
                    decoded.append(item)
                    job_count -= 1
                elif item:
                    batches.add(*item)
                if not job_count or (decoded and item is None):
                    batches.flush()
            else:
                batches.wait()
            batches.collect()
            yield from (each for each in decoded if not batches.hold(each.outcome))
            decoded = [each for each in decoded if batches.hold(each.outcome)]

    def load(self, backbone: Backbone) -> tuple[Network, Halving]:
        name = backbone.name
        if backbone not in self._networks:
            with self._timed("loading networks"), vitals.doing("loading"):
                network = Network(backbone, self.weights[name], self.runtime)
            self._networks[backbone] = network, Halving(name, backbone.unit)
        return self._networks[backbone]

    def features(self, backbone: Backbone, pictures: Sequence[Pixels]) -> Future[NDArray]:
        """Run one batch on the next free lane."""
        name, (network, halving) = backbone.name, self.load(backbone)

        def work() -> NDArray:
            # A GPU plans anew for each size of batch, which takes longer than a full one does.
            full = halving.most or self.batch_sizes[backbone.unit]
            spare = 0 if self.runtime.on_cpu else -len(pictures) % full
            padded = [*pictures, *[pictures[0]] * spare]

            def compute(part: slice) -> NDArray:
                some = [torch.as_tensor(each, device=self.runtime.device) for each in padded[part]]
                return network(torch.stack(some)).cpu().numpy()

            with (
                self._timed(name, 1 / self.lanes.count),
                vitals.doing("computing"),
                self.runtime.turn(),
            ):
                parts = [rows for _, rows in halving.parts(len(padded), compute)]
            return np.concatenate(parts)[: len(pictures)]

        return self.lanes.submit(work)

    @contextmanager
    def _timed(self, name: str, share: float = 1) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds[name] += share * (time.perf_counter() - started)
