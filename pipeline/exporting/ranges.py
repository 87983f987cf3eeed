"""Pass a remote file on by HTTP ranges: to a browser, or to ffmpeg, which has no credentials."""

import re
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

from shotseek.extractors import dvd
from shotseek.extractors.remote import RemotePath

BLOCK_BYTES = 1 << 16


class Answer(NamedTuple):
    status: int
    headers: dict[str, str]
    blocks: Iterator[bytes]


def answer_range(path: Path, wanted: str | None) -> Answer:
    """`wanted` is the Range header. One that asks for several ranges gets the whole file."""
    size = sum(part.stat().st_size for part in dvd.parts_of(path))
    headers, start, end = {"accept-ranges": "bytes"}, 0, size
    if match := re.fullmatch(r"bytes=(?:(\d{1,19})-(\d{0,19})|-(\d{1,19}))", wanted or ""):
        start = int(match[1]) if match[1] else max(0, size - int(match[3]))
        end = min(int(match[2]) + 1, size) if match[2] else size
        if start >= end:
            return Answer(
                416, {"content-range": f"bytes */{size}", "content-length": "0"}, iter(())
            )
        headers["content-range"] = f"bytes {start}-{end - 1}/{size}"
    headers["content-length"] = str(end - start)
    return Answer(206 if match else 200, headers, _blocks(path, start, end))


def _blocks(path: Path, start: int, end: int) -> Iterator[bytes]:
    with dvd.open_bytes(path) as file:
        file.seek(start)
        while block := file.read(min(BLOCK_BYTES, end - file.tell())):
            yield block


class FFmpegInput(NamedTuple):
    address: str
    options: dict[str, str]


@contextmanager
def for_ffmpeg(path: Path) -> Iterator[FFmpegInput]:
    """How the program ffmpeg reads a video, wherever it lies. Start it in a local one's folder."""
    if isinstance(path, RemotePath):
        with _relayed(path) as address:
            # It ignores a proxy that is no URL, and then the environment's too.
            options = {"protocol_whitelist": "http,tcp", "http_proxy": "none"}
            yield FFmpegInput(address, options)
    elif len(parts := dvd.parts_of(path)) > 1:
        options = {"protocol_whitelist": "file,concat"}
        yield FFmpegInput(dvd.concat_address(parts), options)
    else:
        yield FFmpegInput(f"file:{path.absolute()}", {"protocol_whitelist": "file"})


@contextmanager
def _relayed(path: Path) -> Iterator[str]:
    """ffmpeg takes a failed read for the end of the sound, so the fault is raised afterwards."""
    secret, faults = f"/{secrets.token_hex(16)}", list[OSError]()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if not secrets.compare_digest(self.path.encode(), secret.encode()):
                return self.send_error(404)
            try:
                with suppress(ConnectionError):  # it hangs up to seek
                    self._send(answer_range(path, self.headers["Range"]))
            except OSError as error:
                faults.append(error)

        def _send(self, answer: Answer) -> None:
            self.send_response(answer.status)
            for header in answer.headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.writelines(answer.blocks)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{secret}"
        finally:
            server.shutdown()
    if faults:
        raise faults[0]
