"""Run the main job here and now. Prefect is slow to import, so that waits until there is work."""

from contextvars import ContextVar
from dataclasses import asdict
from typing import Any

from flows.ray_address import check_answers, check_options
from pipeline.errors import VideosFailed
from pipeline.index_run import Checked, IndexRun
from pipeline.models.card import ZERO_SHOT
from pipeline.paths import absolute
from pipeline.profiles import PROFILES
from pipeline.progress import log
from pipeline.reports import IndexSummary
from pipeline.settings import IndexRequest

# The run that the flow is to complete, if it was begun before the flow was called.
begun: ContextVar[IndexRun | None] = ContextVar("begun", default=None)


def parameters_of(request: IndexRequest, strict: bool) -> dict[str, Any]:
    """With absolute paths, since a deployment's runs may start in another folder."""

    def path(given: str | None, *names: str) -> str | None:
        return str(absolute(given)) if given and given not in names else given

    return asdict(request) | {
        **{key: path(getattr(request, key)) for key in ("store", "source", "concepts", "weights")},
        "profile": path(request.profile, *PROFILES),
        "models": [path(model, ZERO_SHOT) for model in request.models],
        "backbones": list(request.backbones),
        "strict": strict,
    }


def check_ray(request: IndexRequest) -> None:
    if request.ray:
        check_options(request.ray, request.device)
        check_answers(request.ray)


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


def run_now(checked: Checked, strict: bool) -> IndexSummary:
    """On the server that Prefect is set to use, if any; else any work runs on a temporary one."""
    check_ray(checked.request)
    with IndexRun(checked) as run:
        if _has_server():
            return _in_flow(run, strict, temporary=False)
        run.survey()
        if not (summary := run.summary_if_idle()):
            return _in_flow(run, strict, temporary=True)
    if strict and summary.failed:
        raise VideosFailed(summary)
    return summary


def _in_flow(run: IndexRun, strict: bool, temporary: bool) -> IndexSummary:
    from flows.temporary_server import start_temporary_server

    # The server and the worker start in their own processes, while this one imports the flow.
    server = start_temporary_server() if temporary else None
    run.warm_up()
    from prefect.settings import temporary_settings

    from flows.extract import extract_v3c1
    from flows.logs import quiet_console

    settings: dict[Any, Any] = {"api.url": server.url_once_up()} if server else {}
    token = begun.set(run)
    try:
        with temporary_settings(settings), quiet_console():
            summary = extract_v3c1(**parameters_of(run.request, strict))
    finally:
        begun.reset(token)
    return summary
