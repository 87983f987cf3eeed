"""Serve the main job, its schedule and training as deployments."""

from functools import partial

from prefect import serve
from prefect.deployments.runner import RunnerDeployment
from prefect.settings import get_current_settings
from prefect.types.entrypoint import EntrypointType

from shotseek.flows.extract import extract_v3c1
from shotseek.flows.ray.address import check_options
from shotseek.flows.reindex import cron_schedule, reindex
from shotseek.flows.running import index_parameters, server_answers
from shotseek.flows.train import train
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.indexing.request import IndexRequest


def serve_deployments(request: IndexRequest, cron: str | None) -> None:
    """Returns when interrupted."""
    schedules = [] if cron is None else [cron_schedule(cron)]
    if request.ray:
        check_options(request.ray, request.device)
    if not (url := get_current_settings().api.url):
        raise InputError(
            "Deploying needs a Prefect server: run `prefect server start`, "
            "and set PREFECT_API_URL to the address that it prints."
        )
    if not server_answers():
        raise InputError(f"The Prefect server at {url} does not answer.")
    indexing = index_parameters(request)
    training = {"stores": [indexing["store"]], **{k: indexing[k] for k in ("weights", "device")}}
    # Each is given in full, since Prefect keeps what is left out, and pauses all when we stop.
    offer = partial(
        RunnerDeployment.from_flow, entrypoint_type=EntrypointType.MODULE_PATH, paused=False
    )
    deployments = [
        offer(extract_v3c1, "default", parameters=indexing),
        offer(reindex, "scheduled", parameters=indexing, schedules=schedules),
        offer(train, "default", parameters=training),
    ]
    log.info("Serving. Start a run with: prefect deployment run extract-v3c1/default")
    for each in schedules:
        log.info('reindex/scheduled runs at "%s", in the time zone %s.', each.cron, each.timezone)
    if schedules and request.allow_removal:
        log.warning("With --allow-removal, no scheduled run will notice a half-mounted source.")
    serve(*deployments, limit=1, print_starting_message=False)
