"""Serving a store that cannot be searched yet, or that is being indexed."""

import json
import os
import re
import shlex
import signal
import socket
from contextlib import contextmanager

import httpx
import pytest

import shotseek
from shotseek.pipeline.store.activity import reporting_activity
from shotseek.pipeline.store.store import Store
from shotseek.web import latest
from tests.support.processes import running, wait_for
from tests.support.runs import run_index, unpack_release
from tests.web.site import serving

WITH_PROBES = """
import signal, sys
from shotseek.extractors.backbones.catalogue import BACKBONES
from shotseek.cli.commands import main
from tests.support.probes import PROBES
BACKBONES.update(PROBES)
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
sys.exit(main())
"""


@pytest.fixture
def sample(tmp_path, weights, monkeypatch):
    monkeypatch.setenv("SHOTSEEK_WEIGHTS", str(weights()))
    monkeypatch.setattr(latest, "LOOK_SECONDS", 0.05)
    return unpack_release("format-1", tmp_path)


def client(url):
    return httpx.Client(base_url=f"{url}/api", trust_env=False, timeout=120)


def advice(api):
    return api.get("state").json()["advice"]


def test_it_says_what_to_do_at_each_step_and_takes_the_store_up(sample):
    store, videos = sample / "my store", sample / "videos"
    index = f"shotseek index --store {shlex.quote(str(store))}"
    with serving(store) as url, client(url) as api:
        first = f"shotseek index FOLDER --store '{store}'"
        assert advice(api)["command"] == first
        for route in ("search?q=red", "concepts", "models", "folders", "thumbnail?shot=sea_1"):
            refused = api.get(route)
            assert (refused.status_code, first in refused.json()["detail"]) == (409, True)
        assert api.get("status").json()["generation"] == 0
        assert api.get("health").is_success
        assert not store.exists()

        Store.open_or_create(store)
        with pytest.raises(OSError, match="full"), reporting_activity(store):  # noqa: PT012
            assert advice(api) == {
                "text": "The videos are being indexed, and none can be searched yet.",
                "command": None,
            }
            raise OSError("The disk is full")
        assert advice(api)["text"] == "Indexing did not finish. The disk is full."

        with reporting_activity(store):  # a run that ends well
            pass
        run_index(videos, store, backbones=["colour"])
        wait_for(lambda: advice(api)["command"] == f"{index} --model zero-shot", "the advice")
        assert "no model" in api.get("search?q=red").json()["detail"]
        assert api.get("status").json()["videos"] == 2

        run_index(videos, store, models=[str(sample / "colours")])
        wait_for(lambda: advice(api) is None, "the store to be taken up")
        assert api.get("search?q=blue").json()["hits"][0]["shot"] == "sea_1"


def test_an_empty_folder_stays_empty(tmp_path):
    with serving(tmp_path) as url, client(url) as api:
        assert "holds no videos yet" in advice(api)["text"]
    assert not any(tmp_path.iterdir())


def test_the_status_of_a_run_is_always_fresh(sample):
    with serving(sample / "store") as url, client(url) as api:
        with reporting_activity(sample / "store") as activity:
            for done in (1, 2):
                activity.update(stage="extract", videos_done=done, videos=4)
                for route in ("status", "state"):
                    assert api.get(route).json()["indexing"]["videos_done"] == done
        assert api.get("status").json()["indexing"] is None


def test_a_new_generation_shares_the_text_tower(sample, weights, monkeypatch):
    from shotseek.extractors.backbones.siglip import SentenceEncoder

    (concepts := sample / "concepts.txt").write_text("a wall\n")
    weights("siglip2")
    run_index(sample / "videos", sample / "new", concepts=str(concepts))
    (sample / "videos/sea.mp4").unlink()
    followed = latest.Latest(sample / "new", shotseek.open)
    assert followed.look()
    run_index(sample / "videos", sample / "new")
    monkeypatch.setattr(SentenceEncoder, "__init__", lambda *_: pytest.fail("loaded again"))
    before = followed.generation
    assert (followed.look(), followed.generation > before) == (True, True)


@pytest.fixture
def command(sample, server):
    """`index --serve` in a process of its own. It gives that, its output, and a client."""

    @contextmanager
    def start(*arguments):
        words = ["python", "-c", WITH_PROBES, "index", *arguments, "--serve", "--port", 0]
        with running(words, log := sample / "log") as process:
            wait_for(lambda: "http://" in log.read_text() or process.poll(), "the address")
            with client(re.search(r"http://127\.0\.0\.1:\d+", log.read_text())[0]) as api:
                yield process, log, api
        assert "Traceback" not in log.read_text()

    return start


def interrupted(process):
    os.killpg(process.pid, signal.SIGINT)
    return process.wait(120)


def wait_for_the_end(process, log):
    wait_for(lambda: log.read_text().count("Search at") == 2 or process.poll(), "the run's end")


def test_one_command_indexes_and_serves(sample, command):
    store = sample / "new"
    arguments = [sample / "videos", "--store", store, "--model", sample / "colours", "--json"]
    turn = Store.open_or_create(store).lock_for_writing()  # holds the run back
    with command(*arguments) as (process, log, api):
        assert api.get("status").json()["indexing"]["state"] == "running"
        assert "being indexed" in api.get("search?q=blue").json()["detail"]
        turn.close()
        wait_for_the_end(process, log)
        summary = json.loads(re.search(r"^\{$.*^\}$", log.read_text(), re.M | re.S)[0])
        assert (summary["videos"], summary["published"]) == (2, True)
        ready = {"generation": summary["generation"], "advice": None, "indexing": None}
        wait_for(lambda: api.get("state").json() == ready, "the last generation")
        assert api.get("search?q=blue").json()["hits"][0]["shot"] == "sea_1"
        assert interrupted(process) == 0


def test_ctrl_c_during_the_run_stops_both(sample, command):
    with (
        Store(sample / "store").lock_for_writing(),
        command(sample / "videos", "--store", sample / "store") as (process, log, api),
    ):
        wait_for(lambda: "another run" in log.read_text() or process.poll(), "the run")
        wait_for(lambda: api.get("search?q=blue").is_success, "what the store had before")
        assert interrupted(process) == 130


def test_a_run_that_fails_leaves_the_page_saying_why(sample, command):
    for name in ("sea.mp4", "trip.mp4"):
        (sample / "videos" / name).unlink()
    arguments = [sample / "videos", "--store", sample / "new", "--backbone", "colour"]
    with command(*arguments) as (process, log, api):
        wait_for_the_end(process, log)
        assert "Indexing failed: No video in" in log.read_text()
        assert "Indexing did not finish. No video in" in advice(api)["text"]
        assert interrupted(process) == 1


def test_a_mistake_is_reported_before_any_work(cli, sample):
    def refusal(source, *options):
        result = cli("index", sample / source, "--store", sample / "new", *options)
        assert (result.code, (sample / "new").exists()) == (1, False)
        return result.err

    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in refusal("videos", "--serve", "--port", taken.getsockname()[1])
    assert "needs a token" in refusal("videos", "--serve", "--host", "0.0.0.0")
    assert "mistyped" in refusal("mistyped", "--serve", "--port", 0)
    assert "with --serve" in refusal("videos", "--port", 0)
