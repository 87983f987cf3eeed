import errno
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from shotseek.pipeline.common.errors import ShotseekError
from shotseek.pipeline.indexing.worker import supervisor, watch
from shotseek.pipeline.indexing.worker.headers import read_lengths
from shotseek.pipeline.indexing.worker.retrying import until_done
from shotseek.pipeline.indexing.worker.supervisor import WorkerLost, call
from shotseek.pipeline.store.locks import take
from tests.support.processes import wait_for
from tests.support.videos import write_video
from tests.worker import calls
from tests.worker.conftest import ROOT

HANG = 2.0


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(watch, "HANG_SECONDS", HANG)


@contextmanager
def parent_running(statement):
    """A process in a group of its own, as in a terminal, and the worker whose id it prints."""
    script = f"""
import signal
from pathlib import Path
from shotseek.pipeline.indexing.worker import supervisor, watch
from tests.worker import calls
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    {statement}
except KeyboardInterrupt:
    print("interrupted")
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    command = [sys.executable, "-u", "-c", script]
    with subprocess.Popen(command, cwd=ROOT, process_group=0, **pipes) as parent:
        try:
            yield parent, int(parent.stdout.readline())
        finally:
            parent.kill()


def ended(pid):
    try:
        return "zombie" in Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


@pytest.mark.parametrize(
    ("sent", "output"), [(signal.SIGKILL, ""), (signal.SIGINT, "interrupted\n")]
)
def test_a_stuck_worker_ends_with_its_parent(sent, output):
    with parent_running("supervisor.call(calls.stick, hear=print)") as (parent, worker):
        children = [worker, os.getpgid(worker)]  # its guard leads the group
        assert not any(map(ended, children))
        os.killpg(parent.pid, sent)
        assert parent.stdout.read() == output
        wait_for(lambda: all(map(ended, children)), "the worker to end", 30)


def test_a_suspended_machine_is_no_hang(tmp_path):
    reading = f"supervisor.call(calls.read_until, Path({str(tmp_path / 'end')!r}), hear=print)"
    with parent_running(f"watch.HANG_SECONDS = 3; print({reading})") as (parent, worker):
        os.kill(worker, signal.SIGSTOP)
        parent.send_signal(signal.SIGSTOP)
        time.sleep(4)
        parent.send_signal(signal.SIGCONT)
        time.sleep(0.1)  # the parent wakes first
        os.kill(worker, signal.SIGCONT)
        (tmp_path / "end").touch()
        assert parent.stdout.read() == "read\n"


def test_one_worker_serves_every_call_until_it_dies_or_the_gpu_changes(monkeypatch):
    first = call(os.getpid)
    assert call(os.getpid) == first != os.getpid()
    os.kill(first, signal.SIGKILL)
    os.waitid(os.P_PID, first, os.WEXITED | os.WNOWAIT)
    assert call(os.getpid) != first
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "7")
    assert call(os.getenv, "CUDA_VISIBLE_DEVICES") == "7"


def test_the_worker_takes_our_folder_but_not_its_modules_or_our_locks(tmp_path, monkeypatch):
    (tmp_path / "pipeline.py").write_text("raise SystemExit('hidden')")
    monkeypatch.chdir(tmp_path)
    supervisor.stop()
    with take(tmp_path / "lock", wait=False):
        assert call(os.getcwd) == str(tmp_path)
    with take(tmp_path / "lock", wait=False) as again:
        assert again


def test_the_workers_own_error_is_raised_as_it_was(tmp_path):
    with pytest.raises(FileNotFoundError) as raised:
        call(os.stat, str(tmp_path / "absent"))
    assert (raised.value.errno, raised.value.filename) == (errno.ENOENT, str(tmp_path / "absent"))


def test_one_stuck_decoder_is_noticed_among_busy_ones(impatient):
    with pytest.raises(WorkerLost, match=r"hung \(no progress for 2 s\)") as lost:
        call(calls.one_of_two_sticks)
    assert lost.value.suspects == [Path("stuck")]


def test_networks_may_be_slow_but_not_for_ever(impatient, monkeypatch):
    assert call(calls.load_slowly, 1.5 * HANG) == "loaded"
    assert call(calls.compute, 1.5 * HANG) == "computed"
    monkeypatch.setattr(watch, "SLOW_SECONDS", 0.3)
    with pytest.raises(WorkerLost, match="hung") as lost:
        call(calls.compute, 600)
    assert lost.value.suspects == []


def test_a_worker_that_cannot_start_stops_the_run(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("raise SystemExit('no such library')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    supervisor.stop()
    with pytest.raises(ShotseekError, match=r"^The process that .* stopped \(.*no such library\)"):
        read_lengths([tmp_path / "a.mp4"])


def test_videos_held_together_are_retried_alone_and_only_the_culprit_is_lost():
    a, bad, c, d = paths = [Path(name) for name in ("a", "bad", "c", "d")]
    attempts = []

    def attempt(some, on_trial):
        attempts.append((list(some), on_trial))
        if bad in some:
            raise WorkerLost("crashed", list(some[:3]))
        if len(attempts) == 2:
            raise WorkerLost("was killed", list(some))

    given_up = until_done(paths, attempt)
    assert {path: lost.fate for path, lost in given_up.items()} == {bad: "crashed"}
    assert attempts == [(paths, False), *(([p], True) for p in (a, a, bad, bad, c)), ([d], False)]


def test_a_header_that_hangs_or_crashes_costs_only_its_length(faulty_decoder, impatient, tmp_path):
    names = ["a", "crash-header", "b", "freeze-header", "c"]
    paths = [write_video(tmp_path / f"{name}.mp4", 25) for name in names]
    assert read_lengths(paths) == dict.fromkeys(paths[::2], 1.0)
