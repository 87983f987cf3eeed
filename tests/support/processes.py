"""Real processes for the tests to talk to."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

BIN = Path(sys.executable).parent
# Ours are bound only seconds later, so they lie below those that the kernel hands out meanwhile,
# and apart from those of the test process next to this one.
_FIRST_PORT = 20_000 + os.getpid() % 120 * 100
_ports = iter(range(_FIRST_PORT, _FIRST_PORT + 100))


def wait_for(condition, what, seconds=300):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.3)
    return result


@contextmanager
def running(command, log, **options):
    with log.open("w") as output:
        process = subprocess.Popen(
            [BIN / command[0], *map(str, command[1:])],
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            **options,
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def run(*command, **options):
    command = [BIN / command[0], *map(str, command[1:])]
    return subprocess.run(command, capture_output=True, text=True, timeout=900, **options)


def free_port():
    for port in _ports:
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
            return port
    raise AssertionError("the tests have used all their ports")


@contextmanager
def prefect_server(log):
    port = free_port()
    url = f"http://127.0.0.1:{port}/api"
    command = ["prefect", "server", "start", "--host", "127.0.0.1", "--port", port, "--no-ui"]
    with running(command, log) as process:

        def healthy():
            assert process.poll() is None, log.read_text()
            with suppress(httpx.TransportError):
                return httpx.get(f"{url}/health").is_success

        wait_for(healthy, "the Prefect server")
        yield url
