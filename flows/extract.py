"""The main job: from a folder of videos to a published generation.

The store knows what is done, so Prefect caches nothing and a rerun simply goes on.
"""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, cast

from prefect import flow, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.utilities.annotations import quote

from flows.logs import logging_to_flow_run
from flows.running import begun, check_ray
from flows.summary import summary_markdown
from pipeline.choices import Decoder, Sampling, ShotMode
from pipeline.errors import StoreBusy, VideosFailed, as_shotseek_errors
from pipeline.index_run import IndexRun, check
from pipeline.machine import Machine
from pipeline.reports import IndexSummary
from pipeline.settings import IndexRequest
from pipeline.stages.backlog import Advance
from pipeline.stages.crew import Crew, LocalCrew
from pipeline.stages.extract import BatchReport, extract_batch
from pipeline.stages.plan import Batch
from pipeline.store.store import Store

SUMMARY_KEY = "shotseek-summary"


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
    from flows.ray_cluster import RayCrew

    return RayCrew(request.ray, request.device, request.workers, extract, job)


def index(wait: bool, strict: bool, **options: Any) -> IndexSummary | None:
    """The body of both indexing flows. Without `wait`, None if another run has the store."""
    with logging_to_flow_run(), as_shotseek_errors(), ExitStack() as own:
        if not (run := begun.get()):
            request = IndexRequest(**{k: v for k, v in options.items() if v is not None})
            check_ray(request)
            try:
                run = own.enter_context(IndexRun(check(request), wait))
            except StoreBusy:
                return None
        summary = run.complete(_crew(run), _as_task)
        create_markdown_artifact(summary_markdown(summary), SUMMARY_KEY, "What the run indexed")
    if strict and summary.failed:
        raise VideosFailed(summary)
    return summary


@flow(name="extract-v3c1", persist_result=False)
def extract_v3c1(
    store: str,
    source: str | None = None,
    profile: str | None = None,
    models: list[str] | None = None,
    backbones: list[str] | None = None,
    shots: ShotMode | None = None,
    concepts: str | None = None,
    weights: str | None = None,
    decoder: Decoder = "pyav",
    device: str = "auto",
    strict: bool = False,
    allow_removal: bool = False,
    ray: str | None = None,
    sampling: Sampling | None = None,
    redetect: bool = False,
    retry_failed: bool = False,
    workers: int | None = None,
) -> IndexSummary:
    """Index V3C or any other folder of videos. The parameters are `shotseek index`'s options."""
    return cast(IndexSummary, index(wait=True, **locals()))
