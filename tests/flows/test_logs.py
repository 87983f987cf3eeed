import uuid
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from prefect.settings import get_current_settings, temporary_settings

from shotseek.flows import logs
from shotseek.flows.logs import logging_to_flow_run
from shotseek.pipeline.common.progress import log


def test_a_line_from_another_thread_goes_to_the_runs_server(monkeypatch):
    url, sent = "http://127.0.0.1/the-runs/api", []
    monkeypatch.setenv("PREFECT__FLOW_RUN_ID", str(uuid.uuid4()))
    monkeypatch.setattr(logs, "deployment", SimpleNamespace(get_id=lambda: None))  # it would ask
    monkeypatch.setattr(
        "prefect.logging.handlers.emit_api_log",
        lambda line: sent.append((line["message"], get_current_settings().api.url)),
    )
    with temporary_settings({"api.url": url}), logging_to_flow_run(), ThreadPoolExecutor() as pool:
        pool.submit(log.info, "Now serving.").result()
    assert sent == [("Now serving.", url)]
