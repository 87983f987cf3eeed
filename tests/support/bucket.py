"""MinIO on loopback, behind a relay that counts what passes and can fail as a network does."""

import http.client
import os
import shutil
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import httpx

from tests.support.processes import BIN, free_port, running, wait_for

KEY, SECRET = "dummy-key-4711", "dummy-secret-0815"
MINIO = shutil.which("minio", path=f"{BIN}{os.pathsep}{os.environ['PATH']}")


@contextmanager
def minio(folder):
    """Yields its port."""
    port = free_port()
    command = [MINIO, "server", folder / "data", "--quiet", "--certs-dir", folder / "certificates"]
    settings = {"ROOT_USER": KEY, "ROOT_PASSWORD": SECRET, "BROWSER": "off", "UPDATE": "off"}
    variables = {f"MINIO_{name}": value for name, value in settings.items()} | {"HOME": str(folder)}
    log = folder / "minio.log"
    with running([*command, "--address", f"127.0.0.1:{port}"], log, env=variables) as process:

        def is_ready():
            assert process.poll() is None, log.read_text()
            with suppress(httpx.TransportError):
                return httpx.get(f"http://127.0.0.1:{port}/minio/health/cluster").is_success

        wait_for(is_ready, "MinIO")
        yield port


class Seen(NamedTuple):
    method: str
    path: str
    range: str | None
    bytes: int


class Relay(ThreadingHTTPServer):
    """`fault(handler)` may give a status to answer with, or "cut" to hang up halfway."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.port_behind = f"http://127.0.0.1:{self.server_port}", None
        self.seen, self.fault = [], lambda handler: None
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        fault = self.server.fault(self)
        if isinstance(fault, int):
            return self.send_error(fault)
        behind = http.client.HTTPConnection("127.0.0.1", self.server.port_behind)
        behind.request(self.command, self.path, headers=dict(self.headers))
        answer = behind.getresponse()
        body = answer.read()
        behind.close()
        self.server.seen.append(Seen(self.command, self.path, self.headers["Range"], len(body)))
        self.send_response_only(answer.status)
        for name, value in answer.getheaders():
            if name.lower() != "transfer-encoding":
                self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body[: len(body) // 2] if fault else body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass
