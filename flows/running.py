"""Run the main job here and now. Prefect is slow to import, so that waits until there is work."""

import os
import sys
from typing import Any

from shotseek.extractors.backbones.naming import place_of
from shotseek.flows.parameters import parameters_of
from shotseek.flows.ray.address import check_ray
from shotseek.pipeline.common.errors import VideosFailed
from shotseek.pipeline.common.paths import absolute
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.common.reports import IndexSummary
from shotseek.pipeline.indexing.driver import Checked, IndexRun
from shotseek.pipeline.indexing.profiles import PROFILES
from shotseek.pipeline.indexing.request import IndexRequest
from shotseek.pipeline.indexing.stages.crew import LocalCrew
from shotseek.pipeline.models.card import ZERO_SHOT


def index_parameters(request: IndexRequest) -> dict[str, Any]:
    """With absolute paths, since a deployment's runs may start in another folder."""

    def path(given: str | None, *names: str) -> str | None:
        return str(absolute(given)) if given and given not in names else given

    def model(given: str) -> str | None:
        is_name = given == ZERO_SHOT or (given.startswith(ZERO_SHOT) and not os.path.isdir(given))
        return given if is_name else path(given)

    def encoder(given: str) -> str | None:
        return path(given) if place_of(given) and absolute(given).is_dir() else given

    return parameters_of(request) | {
        "profile": path(request.profile, *PROFILES),
        "models": [*map(model, request.models)],
        "encoders": [*map(encoder, request.encoders)],
    }


def server_answers() -> bool:
    from prefect.client.orchestration import get_client

    with get_client(sync_client=True) as client:
        return client.api_healthcheck() is None


def _has_server() -> bool:
    from prefect.settings import get_current_settings

    if not (url := get_current_settings().api.url):
        return False
    if not (answers := server_answers()):
        log.warning(
            "The Prefect server at %s does not answer, so this run will not show there.", url
        )
    return answers


def run_now(checked: Checked, starts_server: bool = True) -> IndexSummary:
    """On the server that Prefect is set to use, if any; else any work runs on a temporary one.

    That lives as long as the process, so one that mostly waits does without, unless Ray needs it.
    """
    check_ray(checked.request)
    with IndexRun(checked) as run:
        # To read a profile takes importing Prefect, which is most of a run with nothing to do.
        is_set = "PREFECT_API_URL" in os.environ or "prefect" in sys.modules
        if is_set and _has_server():
            return _in_flow(run, temporary=False)
        run.survey()
        if not (summary := run.summary_if_idle()):
            temporary, request = is_set or not _has_server(), checked.request
            if starts_server or request.ray or not temporary:
                return _in_flow(run, temporary)
            summary = run.complete(LocalCrew(run.job.store, run.job.machine, request.workers))
    if checked.request.strict and summary.failed:
        raise VideosFailed(summary)
    return summary


def _in_flow(run: IndexRun, temporary: bool) -> IndexSummary:
    from shotseek.flows.temporary_server import start_temporary_server

    # The server and the worker start in their own processes, while this one imports the flow.
    server = start_temporary_server() if temporary else None
    run.warm_up()
    from prefect.settings import temporary_settings

    from shotseek.flows.extract import begun, extract_v3c1
    from shotseek.flows.logs import quiet_console

    settings: dict[Any, Any] = {"api.url": server.url_once_up()} if server else {}
    token = begun.set(run)
    try:
        with temporary_settings(settings), quiet_console():
            summary = extract_v3c1(**index_parameters(run.request))
    finally:
        begun.reset(token)
    return summary
