"""Extraction on a Ray cluster: workers on each GPU, or else on each node, with a batch each."""

import math
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import ray
from prefect import Task
from prefect.context import serialize_context
from prefect.states import State
from prefect_ray import RayTaskRunner  # type: ignore[import-untyped]
from prefect_ray.context import remote_options  # type: ignore[import-untyped]
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

from shotseek.flows.ray.address import check_answers
from shotseek.flows.ray.connection import connected, last_line
from shotseek.flows.ray.worker import Arrival, Needs, check_in
from shotseek.pipeline.common.errors import InputError, ShotseekError
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.indexing.stages.backlog import Backlog, Share
from shotseek.pipeline.indexing.stages.crew import Shift, workers_for_gpu
from shotseek.pipeline.indexing.stages.extract import BatchReport
from shotseek.pipeline.indexing.stages.prepare import IndexJob
from shotseek.pipeline.store.features import row_of
from shotseek.pipeline.store.store import Store

POLL_SECONDS = 2  # between looks for nodes that have come or gone
RAY_UNITS = 10_000  # the parts in which Ray counts a GPU or a CPU
MOST_LOSSES = 3  # of workers, to one batch or while starting in one seat


@dataclass(frozen=True)
class _Seat:
    """Room for one worker."""

    node: str
    host: str
    number: int
    threads: int
    sharers: int  # the workers of its GPU, or of its node's CPUs

    def __str__(self) -> str:
        return f"{self.number} of Ray node {self.host} ({self.node[:8]})"


def _seats(on_gpu: bool, workers: int | None = None) -> list[_Seat]:
    """`workers` is for each GPU, or else for each node."""
    seats = []
    for node in ray.nodes():
        cpus, gpus = (int(node["Resources"].get(kind, 0)) for kind in ("CPU", "GPU"))
        if not (devices := (gpus if on_gpu else min(cpus, 1)) if node["Alive"] else 0):
            continue
        sharers = workers or (workers_for_gpu(cpus // devices) if on_gpu else 1)
        count, host = devices * sharers, node["NodeManagerHostname"]
        seats += [
            _Seat(node["NodeID"], host, number, max(cpus // count, 1), sharers)
            for number in range(1, count + 1)
        ]
    return seats


def _call_plainly(task: Task, parameters: dict[str, Any]) -> Any:
    return task.fn(**parameters)


class _Worker:
    """Ray may give a task any process and any GPU. These options get the same ones each time."""

    def __init__(self, seat: _Seat, on_gpu: bool, needs: Needs) -> None:
        share = math.floor(RAY_UNITS / seat.sharers) / RAY_UNITS
        self._group = ray.util.placement_group(
            [{"GPU" if on_gpu else "CPU": share}],
            bundle_label_selector=[{"ray.io/node-id": seat.node}],
        )
        # Tasks share a process only if they have the same environment.
        variables = {"SHOTSEEK_WORKER": self._group.id.hex(), "OMP_NUM_THREADS": str(seat.threads)}
        self._options: dict[str, Any] = {
            "num_gpus": share if on_gpu else 0,
            "num_cpus": 0 if on_gpu else share,
            "scheduling_strategy": PlacementGroupSchedulingStrategy(self._group),
            "runtime_env": {"env_vars": variables},
            "max_calls": 0,  # by default a process ends with each task that used a GPU
            "max_retries": 0,  # Ray would wait for the dead node; we move the batch
        }
        self.seat = seat
        self.arrival: Arrival | None = None
        self.batch: Share | None = None
        self.doing: ray.ObjectRef | None = self._remote(check_in, needs, serialize_context())

    def _remote(self, function: Any, *arguments: Any) -> ray.ObjectRef:
        return ray.remote(**self._options)(function).remote(*arguments)

    def start(self, runner: RayTaskRunner, task: Task, **parameters: Any) -> None:
        if self.arrival and self.arrival.reaches_prefect:
            with remote_options(**self._options):
                self.doing = runner.submit(task, parameters).wrapped_future
        else:
            self.doing = self._remote(_call_plainly, task, parameters)

    def result(self) -> Any:
        """Raises a `RayError` if the worker has died."""
        assert self.doing is not None
        done, self.doing = self.doing, None
        try:
            try:
                outcome = ray.get(done)
            except RayTaskError as error:
                raise error.cause from error
            return outcome.result() if isinstance(outcome, State) else outcome
        except ShotseekError as error:
            raise InputError(f"Worker {self.seat} failed: {error}") from error
        except Exception as error:
            if self.arrival or not isinstance(error, ImportError | RuntimeError):
                raise
            raise InputError(
                f"Worker {self.seat} failed to start ({last_line(error)}); "
                "every node needs the same shotseek[ray] installed."
            ) from error

    def stop(self) -> None:
        ray.util.remove_placement_group(self._group)  # which kills the task in hand


class Cluster:
    def __init__(self, crew: "RayCrew", runner: RayTaskRunner) -> None:
        self._crew, self._address, self._runner = crew, crew.address, runner
        self.on_gpu = crew.device == "cuda" or (crew.device == "auto" and bool(_seats(on_gpu=True)))
        self._workers: dict[_Seat, _Worker] = {}
        self._again: deque[Share] = deque()  # what lost workers had in hand
        self._losses: Counter[Share | _Seat] = Counter()

    def extract(self, backlog: Backlog) -> None:
        job = self._crew.job
        machine = replace(job.machine, device=self._crew.device if self.on_gpu else "cpu")
        with Store(job.store).draft() as draft:
            weights = [(row_of(c), c.recipe["weights_sha256"]) for c in job.features]
            needs = Needs(draft, backlog.some_paths(), weights, machine)
            while not backlog.is_over():
                self._follow_nodes(needs)
                for worker in self._workers.values():
                    if worker.doing is None and (share := self._next(backlog)):
                        worker.batch = share
                        its_machine = replace(machine, workers=worker.seat.sharers)
                        arguments = {"store": job.store, "batch": share.batch}
                        worker.start(
                            self._runner, self._crew.task, **arguments, machine=its_machine
                        )
                if all(worker.doing is None for worker in self._workers.values()):
                    backlog.wait_for_work(POLL_SECONDS)
                for share, report in self._collect():
                    share.finish(report)

    def _next(self, backlog: Backlog) -> Share | None:
        return (
            self._again.popleft() if self._again else backlog.take(self.on_gpu, len(self._workers))
        )

    def close(self) -> None:
        with suppress(InputError):
            check_answers(self._address)  # or stopping would wait for a dead head
            for worker in self._workers.values():
                worker.stop()

    def _follow_nodes(self, needs: Needs) -> None:
        check_answers(self._address)
        seats = _seats(self.on_gpu, self._crew.workers)
        if not seats:
            raise InputError(
                f"The Ray cluster at {self._address} has no living node with a "
                f"{'GPU' if self.on_gpu else 'CPU'}; a new run goes on from what was saved."
            )
        for seat in self._workers.keys() - seats:
            self._lose(self._workers[seat], "its node is gone")
        for seat in seats:
            if seat not in self._workers:
                self._workers[seat] = _Worker(seat, self.on_gpu, needs)

    def _collect(self) -> Iterator[tuple[Share, BatchReport]]:
        busy = {each.doing: each for each in self._workers.values() if each.doing is not None}
        for done in ray.wait(list(busy), timeout=POLL_SECONDS)[0]:
            worker = busy[done]
            try:
                result = worker.result()
            except RayError as error:
                self._lose(worker, type(error).__name__)
                continue
            if worker.batch is None:
                worker.arrival = result
                unseen = "; it cannot reach the Prefect server, which will not list its tasks"
                note = "" if result.reaches_prefect else unseen
                log.info("Worker %s is ready, on %s%s.", worker.seat, result.device, note)
            else:
                share, worker.batch = worker.batch, None
                yield share, result

    def _lose(self, worker: _Worker, why: str) -> None:
        del self._workers[worker.seat]
        worker.stop()
        cause = worker.seat if worker.batch is None else worker.batch
        self._losses[cause] += 1
        if self._losses[cause] == MOST_LOSSES:
            when = "while starting" if worker.batch is None else "over one batch"
            raise ShotseekError(
                f"{MOST_LOSSES} workers died {when}, the last being {worker.seat} ({why})."
            )
        if worker.batch is not None:
            self._again.appendleft(worker.batch)
        again = "" if worker.batch is None else "; its batch will run again"
        log.warning("Lost worker %s (%s)%s.", worker.seat, why, again)


@dataclass(frozen=True)
class RayCrew:
    address: str
    device: str
    workers: int | None
    task: Task
    job: IndexJob

    @contextmanager
    def at_work(self, backlog: Backlog) -> Iterator[Shift]:
        """Leaving it, as on Ctrl-C, stops the workers."""
        with connected(self.address) as runner, closing(Cluster(self, runner)) as cluster:
            yield Shift("Ray", [partial(cluster.extract, backlog)])
