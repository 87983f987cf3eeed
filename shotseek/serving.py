"""Serve a store over HTTP."""

import os
from functools import partial

from pipeline.errors import as_shotseek_errors
from pipeline.paths import PathLike
from shotseek.opened import open

HOST, PORT = "127.0.0.1", 8321


@as_shotseek_errors()
def serve(
    store: PathLike,
    *,
    host: str = HOST,
    port: int = PORT,
    token: str | None = None,
    weights: PathLike | None = None,
    device: str = "auto",
) -> None:
    """The search page and the API, until interrupted. `token` defaults to SHOTSEEK_TOKEN."""
    from pipeline.progress import log
    from shotseek.web.server import ready_server

    open_store = partial(open, store, weights=weights, device=device)
    with ready_server(open_store, host, port, token or os.environ.get("SHOTSEEK_TOKEN")) as server:
        log.info("Search at %s (Ctrl-C stops it).", server.url)
        server.run()
