import re
import shutil
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

import shotseek
from shotseek.pipeline.store.store import Store
from shotseek.web import latest
from tests.support.processes import run, running, wait_for
from tests.support.runs import run_index, unpack_release
from tests.support.videos import write_video
from tests.web.site import TOKEN, serving

CLIENTS = 16


@pytest.fixture
def sample(tmp_path, weights, monkeypatch):
    monkeypatch.setenv("SHOTSEEK_WEIGHTS", str(weights()))
    monkeypatch.setattr(latest, "LOOK_SECONDS", 0.05)
    return unpack_release("format-1", tmp_path)


def test_the_command_serves_until_interrupted_and_logs_no_token(sample, monkeypatch):
    monkeypatch.setenv("SHOTSEEK_TOKEN", TOKEN)
    command = ["python", "-m", "shotseek", "serve", "--store", sample / "store", "--port", 0]
    with running(command, log := sample / "log") as process:
        wait_for(lambda: "http://" in log.read_text() or process.poll(), "the server")
        url = re.search(r"http://127\.0\.0\.1:\d+", log.read_text())[0]
        with httpx.Client(base_url=url, trust_env=False, timeout=120) as client:
            assert client.get(f"/api/search?q={TOKEN}").status_code == 401
            found = client.get("/api/search?q=blue", headers={"authorization": f"Bearer {TOKEN}"})
            assert found.json()["hits"][0]["shot"] == "sea_1"
        with socket.create_connection(("127.0.0.1", httpx.URL(url).port), 120) as stalled:
            head = f"Host: a\r\nAuthorization: Bearer {TOKEN}\r\nExpect: 100-continue"
            stalled.send(
                f"POST /api/search HTTP/1.1\r\n{head}\r\nContent-Length: 9\r\n\r\n".encode()
            )
            assert b"100 Continue" in stalled.recv(100)
            process.send_signal(signal.SIGINT)
            assert process.wait(120) == 0
    assert log.read_text() == f"Search at {url} (Ctrl-C stops it).\n"


def test_other_commands_import_no_web_server():
    code = "import sys, shotseek.cli; print({'fastapi', 'uvicorn'} & set(sys.modules))"
    assert run("python", "-c", code).stdout == "set()\n"


def test_it_says_why_it_cannot_start(cli, sample, monkeypatch):
    def refusal(store, *options):
        result = cli("serve", "--store", sample / store, "--port", 0, *options)
        assert result.code == 1
        return result.err

    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in refusal("store", "--port", port)
    assert "from 0 to 65535" in refusal("store", "--port", 70000)
    assert "a shotseek store" in refusal("videos")
    for host in ("0.0.0.0", "::", ""):
        assert "needs a token" in refusal("new", "--host", host)
    monkeypatch.setenv("SHOTSEEK_TOKEN", "short")
    assert "16 or more" in refusal("new")


def test_clients_get_no_failure_through_reindexing_and_old_generations_go(sample):
    store, done, seen = sample / "store", threading.Event(), [[] for _ in range(CLIENTS)]

    def search_on(generations):
        with httpx.Client(base_url=f"{url}/api", trust_env=False, timeout=120) as client:
            while not done.wait(0.2):  # which leaves the indexing some CPU
                found = client.get("search?q=a yellow wall").raise_for_status().json()
                generations.append((found["generation"], len(found["hits"])))
                client.get("thumbnail?shot=trip_1").raise_for_status()

    def all_have_seen(generation):
        failed = [client.result() for client in clients if client.done()]
        return failed or all(each and each[-1][0] == generation for each in seen)

    def only_the_newest_is_left():
        shotseek.gc(store)
        return len(list((store / "generations").iterdir())) == 1

    first = shotseek.open(store).status().generation
    with serving(store) as url, ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(search_on, generations) for generations in seen]
        try:
            wait_for(lambda: all_have_seen(first), "the first answers")
            write_video(sample / "videos/new.mp4", [("yellow", 25)], first=300)
            run_index(sample / "videos", store)
            wait_for(lambda: all_have_seen(first + 1), "the new generation")
            (sample / "videos/sea.mp4").unlink()
            run_index(sample / "videos", store)
            shotseek.gc(store)
            wait_for(lambda: all_have_seen(first + 2), "the newest generation")
            wait_for(only_the_newest_is_left, "the old generations' release", 60)
        finally:
            done.set()
    for client, generations in zip(clients, seen, strict=True):
        client.result()
        assert list(dict.fromkeys(generations)) == [(first, 3), (first + 1, 4), (first + 2, 3)]
        assert generations == sorted(generations, key=lambda each: each[0])


def test_status_is_of_the_generation_in_service_even_with_the_store_gone(sample):
    with serving(sample / "store") as url:
        before = shotseek.open(sample / "store").status()
        shutil.rmtree(sample / "store")
        status = httpx.get(f"{url}/api/status", trust_env=False, timeout=120).json()
    assert (status["generation"], status["shots"]) == (before.generation, before.shots)


def test_a_generation_that_cannot_be_opened_leaves_the_last_in_service(sample, monkeypatch):
    store, warnings = sample / "store", []
    monkeypatch.setattr(latest.log, "warning", lambda *said, **_: warnings.append(said))
    monkeypatch.setattr(latest, "RETRY_SECONDS", 0.05)
    followed = latest.Latest(store, shotseek.open)
    followed.look()

    def served():
        with followed.using() as opened:
            return opened.search("red").generation

    first = served()
    (sample / "videos/sea.mp4").unlink()
    run_index(sample / "videos", store)
    folder = store / "generations" / Store(store).latest("generation")["id"]
    aside = shutil.move(folder, sample / "aside")
    with followed.following():
        wait_for(lambda: warnings, "a warning")
        assert served() == first
        shutil.move(aside, folder)
        wait_for(lambda: served() == first + 1, "the mended generation")
