"""Most of it runs on a clock of the test's own."""

import signal
import threading

import httpx
import pytest

import shotseek
from shotseek.pipeline.indexing import watching
from shotseek.pipeline.indexing.request import IndexRequest
from shotseek.pipeline.indexing.worker import supervisor
from shotseek.web import serving
from tests.support.processes import free_port, wait_for
from tests.support.runs import complete_here


@pytest.fixture(autouse=True)
def _one_worker_for_all(monkeypatch):
    monkeypatch.setattr(supervisor, "stop", lambda: None)


class Watched:
    def __init__(self, **options):
        self.runs, self.told, self._now, self.fault = 0, [], 0, None
        self._watch = watching.Watch(IndexRequest.of(**options), self._run, self.told.append)

    def _run(self, checked):
        self.runs += 1
        if self.fault:
            raise self.fault
        return complete_here(checked)

    def after(self, seconds):
        """The number of videos that it last told of."""
        self._now += seconds
        self._watch.look(self._now)
        if self._watch.is_due(self._now):
            self._watch.index(lambda: self._now)
        return self.told[-1].videos if self.told else None


def test_a_file_is_indexed_once_it_has_finished_copying(drive, clips, store, options):
    watched = Watched(source=(inbox := drive("inbox")), store=store, **options)
    assert watched.after(0) is None
    content = clips[1].read_bytes()
    drive("inbox", a=0)
    for step in range(1, 4):
        (inbox / "b.mp4").write_bytes(content[: step * len(content) // 4])
        videos = watched.after(6)
    assert (videos, watched.told[-1].waiting, watched.told[-1].failed) == (1, ["b"], [])
    (inbox / "b.mp4").write_bytes(content)
    assert [watched.after(6), watched.after(9), watched.after(1)] == [1, 1, 2]
    runs, commits = watched.runs, sorted(store.glob("log/*"))
    assert [watched.after(10_000) for _ in range(3)] == [2, 2, 2]
    assert (watched.runs, sorted(store.glob("log/*"))) == (runs, commits)


def test_it_outlasts_an_unplugged_drive_and_a_failed_run(drive, run, store, options, capsys):
    run(card := drive("card", a=0, b=1, c=2))
    watched = Watched(store=store, allow_removal=True, **options)
    assert [watched.after(0), watched.after(11)] == [3, 3]
    away = card.rename(card.with_name("away"))
    assert [watched.after(11), watched.after(11), watched.after(11)] == [3, 3, 3]
    assert capsys.readouterr().err.count("connect its drive") == 1
    away.rename(card)
    drive("card", d=3)
    watched.fault = OSError(28, "No space left on device")
    assert [watched.after(11), watched.after(11)] == [3, 3]
    watched.fault = None
    assert [watched.after(59), watched.after(1)] == [3, 4]
    for name in "abc":
        (card / f"{name}.mp4").unlink()
    assert [watched.after(11), watched.after(11)] == [4, 4]  # the flag was for the first run
    assert "3 of the store's 4 videos are gone" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("absent", "does not exist"), ("in --strict", "--strict"), ("in --dry-run", "--dry-run")],
)
def test_a_mistake_is_not_waited_for(cli, drive, store, monkeypatch, arguments, message):
    monkeypatch.chdir(drive("in", a=0).parent)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    result = cli("index", "--watch", "--store", store, *arguments.split())
    assert (result.code, message in result.err, store.exists()) == (1, True, False)


def test_the_server_follows_a_watch_and_says_which_drive_to_connect(
    drive, store, options, monkeypatch
):
    for name in ("REST_SECONDS", "LOOK_SECONDS", "LONGEST_LOOK_SECONDS"):
        monkeypatch.setattr(watching, name, 0.1)
    monkeypatch.setattr(
        serving, "new_watch", lambda asked, tell: watching.Watch(asked, complete_here, tell)
    )
    one, other, port = drive("one", a=0), drive("other"), free_port()
    api, seen = httpx.Client(base_url=f"http://127.0.0.1:{port}/api", timeout=60), {}

    def use():
        try:
            wait_for(lambda: store.exists() and api.get("status").json()["videos"] == 1, "a")
            drive("other", b=1)
            wait_for(lambda: api.get("status").json()["videos"] == 2, "the new video")
            other.rename(other.with_name("away"))
            seen.update(api.get("status").json() | api.get("shot?shot=other:/b_1").json())
        finally:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    (user := threading.Thread(target=use)).start()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(watching.Watch, "is_due", _due_while_there(other, watching.Watch.is_due))
        summary = shotseek.index_and_serve([one, other], store, port=port, watch=True, **options)
    user.join()
    signal.signal(signal.SIGINT, before)
    advice = f"Connect the drive that holds other: {other} is not there."
    assert [each["advice"] for each in seen["sources"]] == [None, advice]
    assert (summary.videos, seen["plays"], advice in seen["reason"]) == (2, None, True)


def _due_while_there(drive, is_due):
    """So that Ctrl-C meets no run."""
    return lambda watch, now: drive.exists() and is_due(watch, now)
