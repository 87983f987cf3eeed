"""The main job: from a folder of videos to a published generation.

The store knows what is done, so Prefect caches nothing and a rerun simply goes on.
"""

from collections.abc import Callable
from contextlib import ExitStack
from contextvars import ContextVar
from pathlib import Path
from typing import Any, cast

from prefect import flow, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.utilities.annotations import quote

from shotseek.flows.logs import logging_to_flow_run
from shotseek.flows.parameters import takes_parameters
from shotseek.flows.ray.address import check_ray
from shotseek.flows.summary import summary_markdown
from shotseek.pipeline.common.errors import StoreBusy, VideosFailed, as_shotseek_errors
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.common.reports import IndexSummary
from shotseek.pipeline.indexing.driver import IndexRun, check
from shotseek.pipeline.indexing.request import IndexRequest
from shotseek.pipeline.indexing.stages.backlog import Advance
from shotseek.pipeline.indexing.stages.crew import Crew, LocalCrew
from shotseek.pipeline.indexing.stages.extract import BatchReport, extract_batch
from shotseek.pipeline.indexing.work import Batch
from shotseek.pipeline.store.store import Store

SUMMARY_KEY = "shotseek-summary"

# The run that the flow is to complete, if it was begun before the flow was called.
begun: ContextVar[IndexRun | None] = ContextVar("begun", default=None)


@task(cache_policy=NO_CACHE)
def extract(
    store: Path, batch: Batch, machine: Machine, advance: Callable[[float], None] | None = None
) -> BatchReport:
    """Shares nothing with the flow but the store, so it can run wherever that is mounted."""
    with as_shotseek_errors():  # as a decorator, it could not be pickled for Ray
        return extract_batch(Store(store), batch, machine, advance)


def _as_task(name: str, step: Callable[[], Any]) -> Any:
    @task(name=name.partition("-")[0], task_run_name=name, cache_policy=NO_CACHE)
    @as_shotseek_errors()
    def run_step() -> Any:
        return step()

    return run_step()


def _extract_as_task(store: Store, batch: Batch, machine: Machine, advance: Advance) -> BatchReport:
    # Quoted, or Prefect would search every shot of the batch for futures.
    return extract(store.path, cast(Batch, quote(batch)), machine, advance)


def _crew(run: IndexRun) -> Crew:
    request, job = run.request, run.job
    if not request.ray:
        return LocalCrew(job.store, job.machine, request.workers, _extract_as_task)
    from shotseek.flows.ray.cluster import RayCrew

    return RayCrew(request.ray, request.device, request.workers, extract, job)


def index(request: IndexRequest, wait: bool) -> IndexSummary | None:
    """The body of both indexing flows. Without `wait`, None if another run has the store."""
    with logging_to_flow_run(), as_shotseek_errors(), ExitStack() as own:
        if not (run := begun.get()):
            check_ray(request)
            try:
                run = own.enter_context(IndexRun(check(request), wait))
            except StoreBusy:
                return None
        summary = run.complete(_crew(run), _as_task)
        create_markdown_artifact(summary_markdown(summary), SUMMARY_KEY, "What the run indexed")
    if request.strict and summary.failed:
        raise VideosFailed(summary)
    return summary


@flow(name="extract-v3c1", persist_result=False)
@takes_parameters(IndexRequest)
def extract_v3c1(request: IndexRequest) -> IndexSummary:
    """Index V3C or any other folder of videos. The parameters are `shotseek index`'s options."""
    return cast(IndexSummary, index(request, wait=True))
