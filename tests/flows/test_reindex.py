"""The scheduled flow. `test_deployment.py` has it served, with a queue of late runs."""

import inspect
import subprocess
import sys

import pytest

import shotseek
from shotseek.flows.extract import extract_v3c1
from shotseek.flows.reindex import reindex
from shotseek.pipeline.indexing.request import IndexRequest
from tests.support.prefect_api import ask
from tests.support.videos import write_video

HOLDER = """
import sys, pathlib, pipeline.store.store
turn = pipeline.store.store.Store(pathlib.Path(sys.argv[1])).lock_for_writing()
print(flush=True)
input()
"""


def test_both_flows_take_every_option_of_index():
    scheduled, main = (inspect.signature(flow.fn).parameters for flow in (reindex, extract_v3c1))
    assert scheduled == main
    assert set(main) == set(IndexRequest.model_fields)


def test_a_busy_store_skips_the_run_and_a_killed_writer_does_not(index, tmp_path):
    store = tmp_path / "store"
    write_video(tmp_path / "in/a.mp4", 5)
    index(tmp_path / "in", store, backbones="number")
    write_video(tmp_path / "in/b.mp4", 6)
    command = [sys.executable, "-c", HOLDER, store]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        assert writer.stdout.readline() == b"\n"
        state = reindex(store=str(store), return_state=True)
        writer.kill()
    assert (state.is_completed(), state.name) == (True, "Skipped")
    assert shotseek.open(store).status().videos == 1
    assert reindex(store=str(store)).videos == 2


def test_deploying_again_replaces_the_schedule(server, weights, tmp_path, monkeypatch):
    def register_only(*deployments, **_):
        for deployment in deployments:
            deployment.apply()

    def deploy(cron):
        options = {"backbones": "number", "weights": weights(), "cron": cron}
        shotseek.deploy(tmp_path / "in", tmp_path / "store", **options)
        found = ask(server, "GET", "deployments/name/reindex/scheduled")
        assert not found["paused"]
        ask(server, "POST", f"deployments/{found['id']}/pause_deployment")  # as stopping does
        return [(each["schedule"]["cron"], each["active"]) for each in found["schedules"]]

    monkeypatch.setattr("shotseek.flows.deploying.serve", register_only)
    write_video(tmp_path / "in/a.mp4", 5)
    assert deploy("0 3 29 2 *") == [("0 3 29 2 *", True)]
    assert deploy("0 4 29 2 *") == [("0 4 29 2 *", True)]
    assert deploy(None) == []


@pytest.mark.parametrize("cron", ["", "nightly", "* * *", "61 * * * *", "0 0 31 2 *", "R * * * *"])
def test_a_bad_cron_expression_gets_one_sentence(cli, weights, tmp_path, cron):
    write_video(tmp_path / "in/a.mp4", 5)
    options = ["--store", tmp_path / "store", "--backbone", "number", "--weights", weights()]
    result = cli("deploy", tmp_path / "in", *options, "--cron", cron)
    assert (result.code, result.err.count("\n")) == (1, 1)
    assert f"{cron!r} is not a cron expression" in result.err
