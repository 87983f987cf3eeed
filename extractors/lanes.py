"""Threads that each run a network on a batch of their own."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import torch

from shotseek.extractors.runtime import Runtime

Result = TypeVar("Result")

MOST_CPU_LANES = 16  # each holds a batch's activations
GPU_LANES = 2  # one prepares its batch while the other's runs


def _set_up(runtime: Runtime, threads: int) -> None:
    torch.get_num_threads()  # or torch would set this thread up later, and undo the next line
    torch.set_num_threads(threads)
    if runtime.gpu is not None:
        torch.cuda.set_stream(torch.cuda.Stream(runtime.device))


class Lanes:
    """Threads that share a batch wait for each other after every layer, and so for the decoder
    whenever it takes a core. On a CPU a lane is therefore one core, if there are not too many.
    On a GPU it is a stream, which leaves the default one to the decoders.
    """

    def __init__(self, runtime: Runtime, count: int | None = None) -> None:
        self._runtime, cores = runtime, torch.get_num_threads()
        if runtime.on_mps:  # which takes one thread at a time
            threads, self.count = 1, 1
        elif runtime.on_cpu:
            threads = -(-cores // MOST_CPU_LANES)
            self.count = count or cores // threads
        else:
            threads, self.count = 1, count or GPU_LANES
        self._pool = ThreadPoolExecutor(self.count, "network", _set_up, (runtime, threads))
        # Torch sets new threads up as it was last told to, which must not be as a lane.
        together = threading.Barrier(self.count)
        list(self._pool.map(lambda _: together.wait(), range(self.count)))
        torch.set_num_threads(cores)

    def submit(self, work: Callable[[], Result]) -> Future[Result]:
        return self._pool.submit(self._after_decoders, work)

    def _after_decoders(self, work: Callable[[], Result]) -> Result:
        if self._runtime.gpu is not None:
            torch.cuda.current_stream().wait_stream(torch.cuda.default_stream())
        return work()
