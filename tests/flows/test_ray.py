"""Extraction on real Ray clusters on loopback. Their GPUs are only numbers that Ray hands out."""

import os
import secrets
import shutil
import signal
import socket
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import shotseek
from shotseek.extractors.backbones.catalogue import BACKBONES
from shotseek.pipeline.store.generation import latest_generation
from shotseek.pipeline.store.store import Store
from tests.support.cluster import LOOPBACK_ONLY, head_options, ray_node
from tests.support.prefect_api import ask
from tests.support.processes import free_port, wait_for
from tests.support.toy import COLOURS
from tests.support.traced import TRACED, events, hold
from tests.support.videos import write_video

ray = pytest.importorskip("ray", reason="needs the ray extra")
psutil = pytest.importorskip("psutil", reason="Ray brings it")

VIDEOS = 10
TOKEN = secrets.token_hex()


@pytest.fixture(scope="module")
def folder():
    with (
        tempfile.TemporaryDirectory(prefix="ray", dir="/tmp", ignore_cleanup_errors=True) as name,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("RAY_TMPDIR", name)
        patch.setenv("RAY_AUTH_TOKEN", TOKEN)  # or Ray would make one in the user's home
        yield Path(name)


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture
def cluster(folder, closed_port, monkeypatch):
    """A head with two GPUs and no CPU, and a node with one of each that cannot reach Prefect."""
    for name, value in LOOPBACK_ONLY.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)
    port = free_port()
    address, cut_off = f"127.0.0.1:{port}", {"ALL_PROXY": f"http://127.0.0.1:{closed_port}"}
    cut_off |= {"http_proxy": cut_off["ALL_PROXY"], "no_proxy": "", "NO_PROXY": ""}
    with (
        ray_node(folder, "head", *head_options(folder, port), "--num-cpus=0", "--num-gpus=2"),
        ray_node(
            folder, "second", f"--address={address}", "--num-cpus=1", "--num-gpus=1", **cut_off
        ) as second,
    ):
        yield SimpleNamespace(address=address, second=second)


@pytest.fixture
def job(server, weights, tmp_path, monkeypatch):
    """Videos, and weights of its own for a backbone that leaves a trace beside them."""
    shutil.copytree(weights() / "colour", tmp_path / "weights/colour")
    monkeypatch.setitem(BACKBONES, "colour", TRACED)
    for number in range(VIDEOS):
        scenes = [(COLOURS[(number + scene) % 4], 15 + number) for scene in range(2)]
        write_video(tmp_path / f"in/{number}.mp4", scenes, first=50 * number)
    job = SimpleNamespace(source=tmp_path / "in", store=tmp_path / "store")
    job.weights = tmp_path / "weights"
    job.command = ["index", job.source, "--store", job.store, "--weights", job.weights]
    job.command += ["--backbone", "colour"]
    return job


@contextmanager
def meanwhile(action):
    """`action` gets a function to wait with, which gives up once the block has ended."""
    ended = threading.Event()

    def until(condition, what):
        wait_for(lambda: ended.is_set() or condition(), what, seconds=200)
        assert not ended.is_set(), f"the run ended before {what}"

    with ThreadPoolExecutor() as pool:
        try:
            yield pool.submit(action, until)
        finally:
            ended.set()


def last_line(result):
    assert "Traceback" not in result.err
    return result.err.splitlines()[-1]


def test_a_cluster_survives_ctrl_c_and_a_dead_node_and_builds_what_one_process_does(
    cluster, job, cli, index, server, trained, tmp_path, monkeypatch
):
    """One test, since starting the nodes takes most of the time."""
    command = [*job.command, "--model", trained.model, "--ray", cluster.address]
    # One video a batch, but only if they are cut for the workers' GPUs.
    monkeypatch.setattr("shotseek.pipeline.indexing.stages.plan.GPU_BATCH_SECONDS", 0.1)

    def interrupt(until):
        until(lambda: events(job.weights, "run"), "the first batch")
        os.kill(os.getpid(), signal.SIGINT)

    stuck = hold(job.weights, "second", 1)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with meanwhile(interrupt):
        result = cli(*command, "--device", "cpu")
    signal.signal(signal.SIGINT, before)
    assert result.code == 130, result.err
    [worker] = events(job.weights, "load")
    wait_for(lambda: not psutil.pid_exists(worker["pid"]), "the remote task to stop", seconds=60)
    stuck.unlink()
    (job.weights / "colour/trace").unlink()

    def kill_the_second_node(until):
        def at_second_batch():
            return [each for each in events(job.weights, "run") if each["run"] == 2]

        try:
            until(lambda: len(at_second_batch()) == 3, "each worker's second batch")
        finally:
            os.killpg(cluster.second.pid, signal.SIGKILL)
            head_waits.unlink()

    head_waits = hold(job.weights, "head", 2)
    hold(job.weights, "second", 2)
    with meanwhile(kill_the_second_node) as killing:
        result = cli(*command, "--json")
    assert result.code == 0, result.err
    killing.result()
    assert result.err.count("its batch will run again") == 1
    assert result.err.count("cannot reach the Prefect server") == 1
    assert sum(result.json()["decoded"].values()) == VIDEOS

    loads, runs = events(job.weights, "load"), events(job.weights, "run")
    seats = sorted((each["node"], each["gpu"]) for each in loads)
    assert seats == [("head", "0"), ("head", "1"), ("second", "0")]
    assert [each["node"] for each in runs].count("second") == 2  # it finished one
    assert len(runs) == VIDEOS + 1  # and only the one in hand ran again

    def listed_tasks():
        body = {"flow_runs": {"state": {"type": {"any_": ["COMPLETED"]}}}}
        [latest] = ask(server, "POST", "flow_runs/filter", **body, sort="START_TIME_DESC", limit=1)
        body = {"flow_runs": {"id": {"any_": [latest["id"]]}}}
        body["task_runs"] = {"name": {"like_": "extract"}}
        return ask(server, "POST", "task_runs/count", **body)

    # A worker's last report may end with it.
    wait_for(lambda: listed_tasks() >= VIDEOS - 3, "the head's tasks to be listed", seconds=60)

    alone = tmp_path / "alone"
    index(job.source, alone, models=trained.model, weights=job.weights)
    assert_same(job.store, alone)

    write_video(job.source / "new.mp4", 5)
    result = cli(*command, "--device", "cpu")
    assert result.code == 1
    assert f"{cluster.address} has no living node with a CPU" in last_line(result)


def assert_same(store, expected):
    assert latest_generation(Store(store)).manifest == latest_generation(Store(expected)).manifest
    ours, theirs = shotseek.open(store), shotseek.open(expected)
    for colour in COLOURS:
        hits = ours.search(f"a {colour} wall", k=100).hits
        assert hits == theirs.search(f"a {colour} wall", k=100).hits
    assert len(hits) == 2 * VIDEOS
    for hit in hits:
        assert np.array_equal(*(each.features("colour", hit.shot) for each in (ours, theirs)))


def test_local_starts_one_worker_that_listens_only_on_loopback(job, cli, folder, monkeypatch):
    monkeypatch.setenv("TEST_NODE", "local")
    marks = {"TEST_NODE", "RAY_USAGE_STATS_ENABLED"}  # only this test's Ray inherits both

    def look(until):
        try:
            until(lambda: events(job.weights, "run"), "the first batch")
            processes, hosts, commands = [], set(), ""
            for each in psutil.Process().children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    if marks <= each.environ().keys() or "ray::" in each.name():
                        processes.append(each)
                        sockets = each.net_connections()
                        hosts |= {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN}
                        commands += " ".join(each.cmdline())
            return processes, hosts, commands
        finally:
            waiting.unlink()

    waiting = hold(job.weights, "local", 1)
    with meanwhile(look) as seen:
        result = cli(*job.command, "--ray", "local", "--device", "cpu", "--json")
    assert result.code == 0, result.err
    assert result.json()["videos"] == VIDEOS
    assert len(events(job.weights, "load")) == 1
    processes, hosts, commands = seen.result()
    assert {host.removeprefix("::ffff:") for host in hosts} == {"127.0.0.1"}
    assert "raylet" in commands
    assert "dashboard.py" not in commands
    assert not psutil.wait_procs(processes, timeout=60)[1]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"draft": Path("absent")}, "does not see the store"),
        ({"videos": [Path("absent")]}, "does not see the source"),
        ({"weights": [(TRACED, "0" * 64)]}, "differs from the colour weights"),
    ],
)
def test_a_node_that_lacks_something_says_what(weights, tmp_path, change, said):
    from shotseek.flows.ray.worker import Needs, check_node
    from shotseek.pipeline.common.machine import Machine

    needs = {"draft": tmp_path, "videos": [tmp_path], "weights": [], "machine": Machine(weights())}
    check_node(Needs(**needs))
    with pytest.raises(shotseek.InputError, match=said):
        check_node(Needs(**needs | change))


def test_a_node_that_does_not_see_the_source_ends_the_run(job, cli, folder, monkeypatch):
    def unmounted_first(*arguments):
        job.source.rename(job.source.with_name("elsewhere"))
        return at_work(*arguments)

    from shotseek.flows.ray.cluster import RayCrew

    at_work = RayCrew.at_work
    monkeypatch.setattr(RayCrew, "at_work", unmounted_first)
    result = cli(*job.command, "--ray", "local", "--device", "cpu")
    assert result.code == 1
    assert f"{socket.gethostname()} " in last_line(result)
    assert "does not see the source" in last_line(result)


@pytest.mark.parametrize(
    ("address", "said"),
    [
        ("127.0.0.1:{port}", "does not answer"),
        ("ray://127.0.0.1:{port}", "does not answer"),
        ("http://127.0.0.1:{port}", "takes HOST:PORT"),
        ("127.0.0.1:many", "takes HOST:PORT"),
        ("127.0.0.1", "takes HOST:PORT"),
    ],
)
def test_a_bad_address_gets_one_sentence_before_any_work(job, cli, closed_port, address, said):
    result = cli(*job.command, "--ray", address.format(port=closed_port))
    assert (result.code, result.err.count("\n"), job.store.exists()) == (1, 1, False)
    assert said in result.err


def test_a_missing_extra_gets_one_sentence(job, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "prefect_ray", None)
    result = cli(*job.command, "--ray", "local")
    assert (result.code, result.err.count("\n")) == (1, 1)
    assert "pip install '.[ray]'" in result.err
