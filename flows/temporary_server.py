"""A Prefect server on loopback that lives as long as the process that asked for it.

Prefect's own temporary server takes the terminal's Ctrl-C too, which leaves the flow retrying
for a minute to report that it was stopped. It also outlives a parent that is killed.
"""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from functools import cache
from pathlib import Path

import httpx

from pipeline.errors import ShotseekError

START_SECONDS = 300  # the first start builds a database


@cache
def _start() -> tuple[str, subprocess.Popen[bytes]]:
    with tempfile.TemporaryFile() as output:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
            server = subprocess.Popen(
                [sys.executable, "-m", __name__, str(listener.fileno())],
                cwd=Path(__file__).parents[1],
                pass_fds=[listener.fileno()],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            # The socket already listens, so this waits until the server answers or dies.
            httpx.get(f"{url}/health", timeout=START_SECONDS, trust_env=False).raise_for_status()
        except httpx.HTTPError as error:
            server.kill()
            output.seek(0)
            said = output.read().decode(errors="replace").strip().splitlines()[-3:]
            raise ShotseekError(
                f"Prefect's temporary server did not start: {' '.join(said) or error}"
            ) from error
    return url, server


def temporary_server_url() -> str:
    return _start()[0]


def _serve(listener: int) -> None:
    def stop_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)  # returns when the pipe closes
        signal.raise_signal(signal.SIGTERM)

    threading.Thread(target=stop_with_parent, daemon=True).start()
    import uvicorn
    from prefect.server.api.server import create_app

    config = uvicorn.Config(create_app(ephemeral=True), log_level="error", lifespan="on")
    uvicorn.Server(config).run([socket.socket(fileno=listener)])


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
