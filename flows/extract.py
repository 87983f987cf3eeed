"""The main job: from a folder of videos to a published generation.

The store knows what is done, so Prefect caches nothing and a rerun simply goes on.
"""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, cast

from prefect import flow, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.utilities.annotations import quote

from extractors.runtime import choose_device
from flows.logs import logging_to_flow_run
from flows.ray_address import check_answers, check_options
from flows.summary import summary_markdown
from pipeline.choices import Decoder, Sampling, ShotMode
from pipeline.errors import StoreBusy, VideosFailed, as_shotseek_errors
from pipeline.index_run import IndexRun
from pipeline.machine import Machine
from pipeline.progress import Progress
from pipeline.reports import IndexSummary
from pipeline.settings import IndexRequest
from pipeline.stages.extract import BatchReport, extract_batch
from pipeline.stages.plan import Batch, plan_batches
from pipeline.store.store import Store

SUMMARY_KEY = "shotseek-summary"


@task(cache_policy=NO_CACHE)
@as_shotseek_errors()
def survey(request: IndexRequest, wait: bool) -> IndexRun | None:
    """None if the store is busy, which should not show as a failed task."""
    try:
        return IndexRun(request, wait)
    except StoreBusy:
        return None


@task(cache_policy=NO_CACHE)
def extract(
    store: Path, batch: Batch, machine: Machine, advance: Callable[[float], None] | None = None
) -> BatchReport:
    """Shares nothing with the flow but the store, so it can run wherever that is mounted."""
    with as_shotseek_errors():  # as a decorator, it could not be pickled for Ray
        return extract_batch(Store(store), batch, machine, advance)


@task(cache_policy=NO_CACHE, task_run_name="embed-{model}")
@as_shotseek_errors()
def embed(run: IndexRun, model: str) -> None:
    run.embed(model)


@task(cache_policy=NO_CACHE)
@as_shotseek_errors()
def publish(run: IndexRun) -> IndexSummary:
    return run.publish()


def _progress(batches: list[Batch]) -> Progress:
    return Progress("Extracting", sum(batch.seconds for batch in batches), "video-s")


def _extract_here(run: IndexRun) -> None:
    with _progress(run.batches) as progress:
        for batch in run.batches:
            # Quoted, or Prefect would search every shot of the batch for futures.
            quoted = cast(Batch, quote(batch))
            run.record(extract(run.job.store, quoted, run.job.machine, progress.advance))


def _extract_on_ray(run: IndexRun, address: str, device: str) -> None:
    from flows.ray_cluster import joined

    job, batches = run.job, run.batches
    with joined(address, device) as cluster:
        if cluster.on_gpu != (choose_device(job.machine.device).type == "cuda"):
            videos = [work.video for batch in batches for work in batch.work]
            batches = plan_batches(Store(job.store), videos, job.features, cluster.on_gpu)
        with _progress(batches) as progress:
            for batch, report in cluster.extract(extract, job, batches):
                run.record(report)
                progress.advance(batch.seconds)


def index(wait: bool, strict: bool, **options: Any) -> IndexSummary | None:
    """The body of both indexing flows. Without `wait`, None if another run has the store."""
    request = IndexRequest(**{name: given for name, given in options.items() if given is not None})
    with logging_to_flow_run():
        if request.ray:
            check_options(request.ray, request.device)
            check_answers(request.ray)
        if not (run := survey(request, wait)):
            return None
        with closing(run):
            with run.timed("extract"):
                if request.ray and run.batches:
                    _extract_on_ray(run, request.ray, request.device)
                else:
                    _extract_here(run)
            for model in run.job.cards:
                embed(run, model)
            summary = publish(run)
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
