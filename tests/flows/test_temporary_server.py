import os
import signal
import subprocess
import sys
from contextlib import suppress

import httpx
import pytest

from tests.support.processes import wait_for

PARENT = """
import signal, time
from shotseek.flows.temporary_server import temporary_server_url
signal.signal(signal.SIGINT, lambda *_: print("interrupted"))
print(temporary_server_url())
time.sleep(600)
"""


def answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/health", timeout=120).is_success


def test_it_survives_the_terminals_ctrl_c_and_ends_with_its_parent(tmp_path, monkeypatch):
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path))
    command = [sys.executable, "-u", "-c", PARENT]  # a buffer cannot be re-entered
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, process_group=0) as parent:
        try:
            url = parent.stdout.readline().strip()
            os.killpg(parent.pid, signal.SIGINT)
            assert parent.stdout.readline() == "interrupted\n"
            with pytest.raises(AssertionError, match="gave up"):
                wait_for(lambda: not answers(url), "the server to stop", seconds=2)
        finally:
            parent.kill()
    wait_for(lambda: not answers(url), "the server to stop")
