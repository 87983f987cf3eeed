"""Serve the main job, its schedule and training as deployments."""

from functools import partial
from pathlib import Path

from prefect import serve
from prefect.deployments.runner import RunnerDeployment
from prefect.settings import get_current_settings
from prefect.types.entrypoint import EntrypointType

from flows.extract import extract_v3c1
from flows.ray_address import check_options
from flows.reindex import cron_schedule, reindex
from flows.running import parameters_of, server_answers
from flows.train import train
from pipeline.errors import InputError
from pipeline.progress import log
from pipeline.settings import IndexRequest


def _check_working_folder() -> None:
    """Prefect puts it first on a run's path, where a module of the user's would hide ours."""
    if Path.cwd().samefile(Path(__file__).parents[1]):
        return
    for package in ("flows", "pipeline", "extractors", "indexes"):
        for module in (Path(f"{package}.py"), Path(package, "__init__.py")):
            if module.exists():
                raise InputError(f"{module} would hide shotseek's own: deploy from another folder.")


def serve_deployments(request: IndexRequest, strict: bool, cron: str | None) -> None:
    """Returns when interrupted."""
    schedules = [] if cron is None else [cron_schedule(cron)]
    if request.ray:
        check_options(request.ray, request.device)
    _check_working_folder()
    if not (url := get_current_settings().api.url):
        raise InputError(
            "Deploying needs a Prefect server: run `prefect server start`, "
            "and set PREFECT_API_URL to the address that it prints."
        )
    if not server_answers():
        raise InputError(f"The Prefect server at {url} does not answer.")
    indexing = parameters_of(request, strict)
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
