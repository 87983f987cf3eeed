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

import httpx

from shotseek.operating_system import CODE_FOLDER
from shotseek.pipeline.common.errors import ShotseekError

START_SECONDS = 300  # the first start builds a database


class TemporaryServer:
    """Creating one only starts it, so that the caller can do other things while it comes up."""

    def __init__(self) -> None:
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self._url = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
            self._process = subprocess.Popen(
                [sys.executable, "-m", __name__, str(listener.fileno())],
                cwd=CODE_FOLDER,
                pass_fds=[listener.fileno()],
                stdin=subprocess.PIPE,
                stdout=self._output,
                stderr=self._output,
                start_new_session=True,
            )

    def url_once_up(self) -> str:
        try:
            # The socket already listens, so this waits until the server answers or dies.
            health = httpx.get(f"{self._url}/health", timeout=START_SECONDS, trust_env=False)
            health.raise_for_status()
        except httpx.HTTPError as error:
            self._process.kill()
            start_temporary_server.cache_clear()
            self._output.seek(0)
            said = self._output.read().decode(errors="replace").strip().splitlines()[-3:]
            raise ShotseekError(
                f"Prefect's temporary server did not start: {' '.join(said) or error}"
            ) from error
        return self._url


start_temporary_server = cache(TemporaryServer)


def temporary_server_url() -> str:
    return start_temporary_server().url_once_up()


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
