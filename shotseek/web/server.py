"""Listen on an address, and run the app until interrupted."""

import asyncio
import errno
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import uvicorn

from shotseek.pipeline.common.errors import InputError
from shotseek.web.answers import with_json_refusals
from shotseek.web.app import create_app
from shotseek.web.guard import Guard, Token, is_loopback
from shotseek.web.judges import Judges
from shotseek.web.latest import Latest

STOP_SECONDS = 1  # for the requests under way


def _listen(host: str, port: int, token: Token | None) -> socket.socket:
    if not token and not is_loopback(host):
        raise InputError(
            f"Other machines may reach {host!r}, so it needs a token: set SHOTSEEK_TOKEN, "
            "for example to what `openssl rand -hex 16` prints."
        )
    if not 0 <= port <= 65535:
        raise InputError(f"A port should be from 0 to 65535, not {port}.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"Port {port} is in use: choose another with --port.") from None
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    # asyncio does this only for sockets of its own making. Without it an answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Uvicorn(uvicorn.Server):
    """A paused video's request never ends. uvicorn's own time limit ends it with a traceback."""

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        def hang_up() -> None:
            for connection in list(self.server_state.connections):
                connection.transport.abort()

        asyncio.get_running_loop().call_later(STOP_SECONDS, hang_up)
        await super().shutdown(sockets)


class Server:
    def __init__(
        self, latest: Latest, listener: socket.socket, token: Token | None, judges: Judges | None
    ) -> None:
        host, port = listener.getsockname()[:2]
        self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        config = uvicorn.Config(
            Guard(with_json_refusals(create_app(latest, token, judges)), token),
            lifespan="off",
            ws="none",
            log_level="warning",  # so no request is logged
            server_header=False,
        )
        self._listener, self._uvicorn = listener, _Uvicorn(config)
        self.latest, self.ended = latest, threading.Event()

    def run(self) -> None:
        try:
            with suppress(KeyboardInterrupt):  # the usual way to stop it
                self._uvicorn.run([self._listener])
        finally:
            self.ended.set()

    @contextmanager
    def in_background(self) -> Iterator[None]:
        """Ctrl-C is then the caller's to take."""
        (thread := threading.Thread(target=self.run)).start()
        try:
            yield
        finally:
            self._uvicorn.should_exit = True
            thread.join()

    def wait(self) -> None:
        """Until Ctrl-C, while it runs in the background."""
        with suppress(KeyboardInterrupt):
            self.ended.wait()


@contextmanager
def listening(
    latest: Latest, host: str, port: int, token: str | None, judges: Judges | None = None
) -> Iterator[Server]:
    """The address is tried first, since loading the models takes a while."""
    checked = Token(token) if token else None
    with _listen(host, port, checked) as listener:
        yield Server(latest, listener, checked, judges)
