"""Serve a store over HTTP."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Unpack

from pipeline.errors import ShotseekError, VideosFailed, as_shotseek_errors
from pipeline.paths import PathLike, absolute
from pipeline.reports import IndexSummary
from pipeline.text_files import keeping_pipes
from shotseek.building import IndexOptions, checked_request
from shotseek.opened import open

if TYPE_CHECKING:
    from shotseek.web.server import Server

HOST, PORT = "127.0.0.1", 8321
ADDRESS_LINE = "Search at %s (Ctrl-C stops it)."


def _listening(
    store: PathLike, host: str, port: int, token: str | None, weights: PathLike | None, device: str
) -> AbstractContextManager["Server"]:
    from shotseek.web.latest import Latest
    from shotseek.web.server import listening

    latest = Latest(absolute(store), partial(open, weights=weights, device=device))
    return listening(latest, host, port, token or os.environ.get("SHOTSEEK_TOKEN"))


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
    """The search page and the API, until interrupted. `token` defaults to SHOTSEEK_TOKEN.

    A store that is not there yet, or that has no model yet, is taken up when it can be searched.
    """
    from pipeline.progress import log

    with _listening(store, host, port, token, weights, device) as server:
        if not server.latest.look():
            log.info("%s", server.latest.advice())
        with server.latest.following():
            log.info(ADDRESS_LINE, server.url)
            server.run()


@as_shotseek_errors()
@keeping_pipes()
def index_and_serve(
    source: PathLike | None,
    store: PathLike,
    *,
    host: str = HOST,
    port: int = PORT,
    token: str | None = None,
    strict: bool = False,
    on_indexed: Callable[[IndexSummary], object] = lambda summary: None,
    **options: Unpack[IndexOptions],
) -> IndexSummary:
    """`index`, with the page and the API up from the start and until interrupted.

    `on_indexed` is given the summary when the run ends. A mistaken request is raised at once.
    If the run fails later the page says why, and the error is raised when serving ends.
    """
    from pipeline.activity import Activity
    from pipeline.progress import log

    device = "auto" if options.get("ray") else options.get("device", "auto")  # else the workers'
    with _listening(store, host, port, token, options.get("weights"), device) as server:
        latest, failure = server.latest, None
        latest.own_run = starting = Activity("running", "prepare", 0, 0, 0.0, None, None)
        with server.in_background():
            log.info(ADDRESS_LINE, server.url)
            checked = checked_request(source, store, options)  # which may download weights
            from flows.running import check_ray, run_now

            check_ray(checked.request)
            with latest.following():  # only now, or two threads would import the same libraries
                try:
                    with as_shotseek_errors():
                        summary = run_now(checked, strict=False)
                except Exception as error:
                    failure = error
                    latest.own_run = replace(starting, state="failed", error=str(error))
                    unexpected = not isinstance(error, ShotseekError)
                    log.error("Indexing failed: %s", error, exc_info=unexpected)
                else:
                    latest.own_run = None
                    on_indexed(summary)
                log.info(ADDRESS_LINE, server.url)
                server.wait()
    if failure:
        raise failure
    if strict and summary.failed:
        raise VideosFailed(summary)
    return summary
