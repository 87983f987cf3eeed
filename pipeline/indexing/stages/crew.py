"""Who decodes the backlog: worker processes on this machine, or whatever a scheduler offers."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

from shotseek.extractors.backbones.catalogue import Backbone
from shotseek.operating_system import usable_cores
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.indexing.stages.backlog import Advance, Backlog
from shotseek.pipeline.indexing.stages.extract import BatchReport, extract_batch, release_networks
from shotseek.pipeline.indexing.work import Batch
from shotseek.pipeline.indexing.worker import engines, supervisor
from shotseek.pipeline.indexing.worker.engines import Device, Setup
from shotseek.pipeline.indexing.worker.supervisor import FIRST, WorkerLost
from shotseek.pipeline.store.store import Store

# One process cannot keep a fast GPU busy, since its threads all wait for Python's lock.
MOST_GPU_WORKERS = 3
CORES_A_GPU_WORKER = 4
GPU_BYTES_A_WORKER = 10 << 30
LOOK_SECONDS = 0.5

Extract = Callable[[Store, Batch, Machine, Advance], BatchReport]


class Shift(NamedTuple):
    where: str  # for the log
    loops: Sequence[Callable[[], None]]  # each gets a thread, and returns when the work is over


class Crew(Protocol):
    def at_work(self, backlog: Backlog) -> AbstractContextManager[Shift]:
        """Entered only once there is a video to decode."""


def wait_for(threads: Sequence[Future[None]], meanwhile: Callable[[], None]) -> None:
    """Until all have ended, or one raises."""
    while True:
        done, running = wait(threads, LOOK_SECONDS, FIRST_EXCEPTION)
        for thread in done:
            thread.result()
        if not running:
            return
        meanwhile()


def workers_for_gpu(cores: int, gpu_bytes: int | None = None) -> int:
    by_memory = gpu_bytes // GPU_BYTES_A_WORKER if gpu_bytes else MOST_GPU_WORKERS
    return max(1, min(MOST_GPU_WORKERS, cores // CORES_A_GPU_WORKER, by_memory))


def work_through(
    backlog: Backlog, extract: Extract, store: Path, machine: Machine, seat: int, on_gpu: bool
) -> None:
    opened = Store(store)
    with supervisor.seated(seat, backlog.called_off):
        try:
            while backlog.wait_for_work():
                if share := backlog.take(on_gpu, machine.workers):
                    share.finish(extract(opened, share.batch, machine, share.advance))
        finally:
            if seat != FIRST:
                supervisor.dismiss()
        release_networks()


@dataclass(frozen=True)
class LocalCrew:
    store: Path
    machine: Machine
    workers: int | None = None  # by default, as many as suit the device
    extract: Extract = extract_batch

    def _look(self) -> tuple[Device, Machine]:
        """The first worker looks at the device, so that this process needs no torch."""
        try:
            device = supervisor.call(engines.find_device, self.machine.device)
        except WorkerLost as lost:
            log.warning("%s Starting it again.", lost)
            device = supervisor.call(engines.find_device, self.machine.device)
        cores = usable_cores()
        usual = workers_for_gpu(cores, device.gpu_bytes) if device.gpu_bytes else 1
        return device, replace(self.machine, workers=self.workers or usual)

    def warm_up(self, backlog: Backlog, backbones: Sequence[Backbone]) -> None:
        """Have the first worker load its networks. What goes wrong will show again at work."""
        with supervisor.seated(FIRST, backlog.called_off), suppress(Exception):
            supervisor.call(engines.load, backbones, Setup.find(backbones, self._look()[1]))

    @contextmanager
    def at_work(self, backlog: Backlog) -> Iterator[Shift]:
        device, machine = self._look()
        loop = partial(work_through, backlog, self.extract, self.store, machine)
        loops = [partial(loop, seat, device.gpu_bytes > 0) for seat in range(machine.workers)]
        several = f", with {len(loops)} workers" if len(loops) > 1 else ""
        yield Shift(device.name + several, loops)
