"""Join shotseek's log with Prefect's."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import copy_context

from prefect.logging.handlers import APILogHandler
from prefect.runtime import deployment, flow_run

from shotseek.pipeline.common.errors import ShotseekError
from shotseek.pipeline.common.progress import log, logging_to_standard_error

RUN_LOGGERS = ("prefect.flow_runs", "prefect.task_runs", "prefect.engine")


def _without_traceback(record: logging.LogRecord) -> bool:
    if record.exc_info and isinstance(record.exc_info[1], ShotseekError):
        record.msg, record.args, record.exc_info = str(record.exc_info[1]), None, None
    return True


class _ToFlowRun(APILogHandler):
    """Other threads lack the run's settings, and Prefect would start another server for them."""

    def __init__(self) -> None:
        super().__init__()
        self._context = copy_context()

    def emit(self, record: logging.LogRecord) -> None:
        self._context.copy().run(super().emit, record)


@contextmanager
def logging_to_flow_run() -> Iterator[None]:
    """Progress reaches the run's page, and an error meant for the user stays one sentence there."""
    run_id = flow_run.get_id()

    def name_the_run(record: logging.LogRecord) -> bool:
        record.flow_run_id = run_id  # decoding threads have no run context to find it in
        return True

    for name in RUN_LOGGERS:
        logging.getLogger(name).addFilter(_without_traceback)
    handler = _ToFlowRun()
    handler.addFilter(name_the_run)
    with logging_to_standard_error() if deployment.get_id() else nullcontext():
        log.addHandler(handler)
        try:
            yield
        finally:
            log.removeHandler(handler)


@contextmanager
def quiet_console() -> Iterator[None]:
    """A local run reports for itself; Prefect's lines about states still go to its server."""

    def not_prefects(record: logging.LogRecord) -> bool:
        return not record.name.startswith("prefect")

    handlers = [*logging.getLogger().handlers, *logging.getLogger("prefect").handlers]
    for handler in handlers:
        handler.addFilter(not_prefects)
    try:
        yield
    finally:
        for handler in handlers:
            handler.removeFilter(not_prefects)
