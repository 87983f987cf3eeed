"""The main job as users run it: through a real Prefect server, from other processes."""

import json
import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest
import zarr
from prefect.flows import load_flow_from_entrypoint

import shotseek
from shotseek.flows.summary import summary_markdown
from tests.released.interface import RELEASED
from tests.support.prefect_api import ask
from tests.support.processes import BIN, free_port, run, running, wait_for
from tests.support.toy import write_captions
from tests.support.videos import write_v3c, write_video

PAPERS = {"resnet152": 2048, "resnext101": 2048, "swin": 1024, "slowfast": 2304}
CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def _prompt_workers(monkeypatch):
    monkeypatch.setenv("PREFECT_RUNNER_POLL_FREQUENCY", "1")
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")


def query(server, kind, **body):
    return ask(server, "POST", f"{kind}/filter", **body)


def of_run(server, kind, flow_run):
    return query(server, kind, **{kind: {"flow_run_id": {"any_": [flow_run["id"]]}}})


def start_run(server, *parameters, flow="extract-v3c1"):
    result = run("prefect", "deployment", "run", f"{flow}/default", *parameters)
    assert result.returncode == 0, result.stdout + result.stderr
    return re.search(r"UUID: (\S+)", result.stdout)[1]


def state_name(server, run_id):
    return ask(server, "GET", f"flow_runs/{run_id}")["state_name"]


def finished(server, run_id):
    def ended():
        flow_run = ask(server, "GET", f"flow_runs/{run_id}")
        return flow_run["state_type"] in ("COMPLETED", "FAILED", "CRASHED") and flow_run

    return wait_for(ended, "the flow run", seconds=600)


def queue_run(server, deployment, when, tags):
    body = {"tags": tags, "state": {"type": "SCHEDULED", "state_details": {"scheduled_time": when}}}
    return ask(server, "POST", f"deployments/{deployment['id']}/create_flow_run", **body)["id"]


def stored_rows(store, backbone):
    """Every shot's features, read with nothing but Zarr."""
    rows = {}
    for folder in store.glob(f"segments/{backbone}-*/*"):
        segment = zarr.open(folder, mode="r")
        offsets = segment["offsets"][:]
        for at, shot in enumerate(segment["ids"][:]):
            rows[shot] = segment["values"][offsets[at] : offsets[at + 1]]
    return rows


def test_the_served_deployment_indexes_v3c_with_four_backbones_and_a_model(
    server, index, weights, tmp_path
):
    folder, clips = weights(*PAPERS), {"red": "red", "blue": "blue"}
    for colour in clips:
        write_video(tmp_path / f"clips/{colour}.mp4", [(colour, 13)], first=300)
    index(tmp_path / "clips", tmp_path / "clips-store", profile="vireo21", shots="whole")
    captions = write_captions(tmp_path / "captions.txt", clips, repeats=32)
    shotseek.train(tmp_path / "clips-store", captions, captions, tmp_path / "model", size="small")

    root, store = tmp_path / "V3C1", tmp_path / "store"
    write_v3c(root, "00001", [("blue", 25), ("red", 10)], [(0, 24), (25, 34)])
    write_v3c(root, "00002", [("green", 10)], [(0, 9)], extension="mov")
    write_v3c(root, "00003", 5, [(0, 4)]).write_bytes(b"junk")
    (root / "info").mkdir()
    (root / "info/00001.json").write_text('{"title": "Two walls"}')

    for own in ("flows", "pipeline", "extractors", "indexes"):  # where Prefect looks first
        (tmp_path / f"{own}.py").write_text(
            "raise SystemExit('The user has a module of this name.')"
        )
    command = ["shotseek", "deploy", "V3C1", "--store", "store", "--profile", "vireo21"]
    command += ["--model", "model", "--weights", folder, "--cron", "0 3 29 2 *"]
    log = tmp_path / "deploy.log"
    with running(command, log, cwd=tmp_path) as serving:

        def registered():
            assert serving.poll() is None, log.read_text()
            return (
                sum(str(store) in str(d["parameters"]) for d in query(server, "deployments")) == 3
            )

        wait_for(registered, "the deployment")
        done = finished(server, start_run(server))
        assert done["state_type"] == "COMPLETED", log.read_text()
        training = {"stores": [str(tmp_path / "clips-store")], "captions": [str(captions)]}
        training |= {"val": str(captions), "out": "again", "size": "small"}
        training_id = start_run(server, "--params", json.dumps(training), flow="train")
        wait_for(lambda: state_name(server, training_id) not in ("Scheduled", "Late"), "training")
        # What a schedule leaves while a long run is served, and a run that is not yet due.
        scheduled = ask(server, "GET", "deployments/name/reindex/scheduled")
        first, *overdue, ahead = [
            queue_run(server, scheduled, f"{year}-01-01T00:00:00Z", ["auto-scheduled"])
            for year in (2020, 2021, 2022, 2999)
        ]
        trained = finished(server, training_id)
        assert trained["state_type"] == "COMPLETED", log.read_text()
        reindexed = finished(server, first)
        mistaken = finished(server, start_run(server, "-p", f"source={tmp_path / 'absent'}"))
        wait_for(
            lambda: "absent does not exist" in str(of_run(server, "logs", mistaken)), "its log"
        )

    assert mistaken["state_type"] == "FAILED"
    assert "absent does not exist" in mistaken["state"]["message"]
    assert "Traceback" not in log.read_text()

    [schedule] = scheduled["schedules"]
    assert (schedule["active"], schedule["schedule"]["cron"]) == (True, "0 3 29 2 *")
    assert f"in the time zone {schedule['schedule']['timezone']}." in log.read_text()
    assert reindexed["state_name"] == "Completed"
    # A slow machine publishes on the way too, so the number is whichever the first run ended on.
    [number] = re.findall(
        r"\| generation \| (\d+) \|", of_run(server, "artifacts", done)[0]["data"]
    )
    unchanged = f"| generation | {number} (unchanged) |"
    assert unchanged in of_run(server, "artifacts", reindexed)[0]["data"]
    assert [state_name(server, each) for each in overdue] == ["Skipped", "Skipped"]
    assert state_name(server, ahead) == "Scheduled"

    for backbone, width in PAPERS.items():
        rows = stored_rows(store, backbone)
        assert {shot: each.shape for shot, each in rows.items()} == {
            "shot00001_1": (1 if backbone == "slowfast" else 2, width),
            "shot00001_2": (1, width),
            "shot00002_1": (1, width),
        }
        assert all(each.dtype == np.float16 and np.isfinite(each).all() for each in rows.values())
        assert len({each[0].tobytes() for each in rows.values()}) == 3

    found = json.loads(run("shotseek", "search", "a red wall", "--store", store, "--json").stdout)
    best = [found["hits"][0][key] for key in ("shot", "video", "start", "end", "title")]
    assert best == ["shot00001_2", "00001", 1.0, 1.4, "Two walls"]

    [artifact] = of_run(server, "artifacts", done)
    for row in ("videos | 2", "shots | 3", "failures | 1", "00003 | cannot be", "extract: swin |"):
        assert f"| {row}" in artifact["data"]

    # The same seed in another process gives the same model.
    assert (tmp_path / "again/model.json").read_text() == (
        tmp_path / "model/model.json"
    ).read_text()
    assert "| recipe | dual-task |" in of_run(server, "artifacts", trained)[0]["data"]
    assert "Decoding 3 of 3 videos" in str(of_run(server, "logs", done))


def test_prefect_yaml_offers_the_job_to_a_work_pool(server, weights, tmp_path, monkeypatch):
    write_v3c(tmp_path / "V3C1", "00001", 5, [(0, 4)])
    monkeypatch.setenv("SHOTSEEK_SOURCE", str(tmp_path / "V3C1"))
    monkeypatch.setenv("SHOTSEEK_STORE", str(tmp_path / "store"))
    monkeypatch.setenv("SHOTSEEK_POOL", "tests")
    monkeypatch.setenv("SHOTSEEK_WEIGHTS", str(weights(*PAPERS)))
    ask(server, "POST", "work_pools/", name="tests", type="process")
    deployed = run("prefect", "--no-prompt", "deploy", "--all", cwd=CHECKOUT)
    assert deployed.returncode == 0, deployed.stdout + deployed.stderr
    offered = ask(server, "GET", "deployments/name/train/default")
    assert offered["parameters"]["stores"] == [str(tmp_path / "store")]
    assert offered["work_pool_name"] == "tests"
    nightly, main = (
        ask(server, "GET", f"deployments/name/{name}")
        for name in ("reindex/scheduled", "extract-v3c1/default")
    )
    assert [each["schedule"]["cron"] for each in nightly["schedules"]] == ["0 3 * * *"]
    assert nightly["parameters"] == main["parameters"]
    assert nightly["global_concurrency_limit"] is main["global_concurrency_limit"] is None
    ask(server, "DELETE", f"deployments/{nightly['id']}")  # it may be 03:00
    # As the first release registered it.
    ask(server, "PATCH", f"deployments/{main['id']}", entrypoint="flows.extract.extract_v3c1")
    run_id, log = start_run(server), tmp_path / "worker.log"
    with running(["prefect", "worker", "start", "--pool", "tests"], log, cwd=tmp_path):
        assert finished(server, run_id)["state_type"] == "COMPLETED", log.read_text()
    status = shotseek.open(tmp_path / "store").status()
    assert {
        column.split("-")[0]: shots for column, shots in status.features.items()
    } == dict.fromkeys(PAPERS, 1)


@pytest.mark.parametrize("configured", [False, True])
def test_deploying_without_a_server_gets_one_sentence(cli, weights, tmp_path, configured):
    from prefect.settings import temporary_settings

    write_video(tmp_path / "in/a.mp4", 5)
    url = f"http://127.0.0.1:{free_port()}/api" if configured else None
    options = ["--store", tmp_path / "store", "--backbone", "number", "--weights", weights()]
    with temporary_settings({"api.url": url}):
        result = cli("deploy", tmp_path / "in", *options)
    assert (result.code, result.err.count("\n")) == (1, 1)
    assert ("does not answer" if configured else "prefect server start") in result.err


@pytest.mark.parametrize("name", ["extract.extract_v3c1", "reindex.reindex", "train.train"])
def test_a_deployment_of_the_first_release_finds_its_flow_and_parameters(name):
    flow = load_flow_from_entrypoint(f"flows.{name}")
    registered = RELEASED["deployments"][flow.name]
    now = flow.parameters.model_dump()
    assert now["required"] == [key for key in now["properties"] if key in registered["required"]]
    for key, schema in registered["properties"].items():
        assert {word: now["properties"][key].get(word) for word in schema} == schema, key


def test_telemetry_is_off_and_ray_is_not_imported_without_being_asked():
    code = """
import sys, shotseek.flows.deploying
from prefect._internal.analytics.enabled import is_telemetry_enabled
from prefect.settings import get_current_settings
print(is_telemetry_enabled(), get_current_settings().server.analytics_enabled, "ray" in sys.modules)
"""
    bare = {name: os.environ[name] for name in ("PATH", "PREFECT_HOME")}
    assert run(Path(sys.executable).name, "-c", code, env=bare).stdout == "False False False\n"


def test_file_names_stay_text_in_the_summary():
    failed = [shotseek.Problem("a|b<img src=x>[c](d)\n# e", "\udce9")]
    status = (1, None, 1, 1, {}, {}, [], failed, [])
    times = {"seconds": {}, "extract_seconds": {}}
    summary = shotseek.IndexSummary(
        *status, published=True, decoded={}, waiting=[], repaired=0, **times
    )
    row = summary_markdown(summary).splitlines()[-1]
    assert row == "| a&#124;b&#60;img src=x&#62;&#91;c&#93;(d)&#10;# e | &#92;udce9 |"
