"""Serve a store over HTTP."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from shotseek.api.opened import open
from shotseek.api.watching import new_watch
from shotseek.pipeline.common.errors import ShotseekError, VideosFailed, as_shotseek_errors
from shotseek.pipeline.common.options import takes_options
from shotseek.pipeline.common.paths import PathLike, absolute
from shotseek.pipeline.common.reports import Activity, IndexSummary
from shotseek.pipeline.formats.text_files import keeping_pipes
from shotseek.pipeline.indexing.request import GivenSources, IndexRequest
from shotseek.pipeline.search.request import SecondLookOptions
from shotseek.web.judges import Judges

if TYPE_CHECKING:
    from shotseek.web.server import Server

HOST, PORT = "127.0.0.1", 8321
ADDRESS_LINE = "Search at %s (Ctrl-C stops it)."


def _listening(
    store: PathLike,
    host: str,
    port: int,
    token: str | None,
    weights: PathLike | None,
    device: str,
    judges: Judges,
) -> AbstractContextManager["Server"]:
    from shotseek.web.latest import Latest
    from shotseek.web.server import listening

    latest = Latest(absolute(store), partial(open, weights=weights, device=device))
    return listening(latest, host, port, token or os.environ.get("SHOTSEEK_TOKEN"), judges)


@takes_options(SecondLookOptions)
@as_shotseek_errors()
def serve(
    store: PathLike,
    *,
    host: str = HOST,
    port: int = PORT,
    token: str | None = None,
    weights: PathLike | None = None,
    device: str = "auto",
    rerank: PathLike | Sequence[PathLike] = (),
    **options: Any,
) -> None:
    """Serve the search page and the HTTP API, until interrupted.

    A store that is not there yet, or that has no model yet, is taken up when it can be searched.

    Args:
        store: The store's folder.
        host: The address to listen on. Any but this machine's own needs a token.
        port: The port to listen on.
        token: What a client must show. By default the variable SHOTSEEK_TOKEN.
        weights: A folder of weights, with a subfolder for each backbone.
        device: Where the networks run, as for `open`.
        rerank: The models with which visitors may take a second look. They can name no other.
    """
    from shotseek.pipeline.common.progress import log

    judges = Judges(rerank, **options)
    with _listening(store, host, port, token, weights, device, judges) as server:
        if server.latest.look():
            judges.check(server.latest.status().models)
        else:
            log.info("%s", server.latest.advice())
        with server.latest.following():
            log.info(ADDRESS_LINE, server.url)
            server.run()


@takes_options(IndexRequest)
@as_shotseek_errors()
@keeping_pipes()
def index_and_serve(
    source: GivenSources,
    store: PathLike,
    *,
    host: str = HOST,
    port: int = PORT,
    token: str | None = None,
    rerank: PathLike | Sequence[PathLike] = (),
    on_indexed: Callable[[IndexSummary], object] = lambda summary: None,
    watch: bool = False,
    **options: Any,
) -> IndexSummary | None:
    """Run `index`, and serve the page and the API from its start until interrupted.

    A mistaken request is raised at once. If the run fails later the page says why, and the error
    is raised when serving ends.

    Args:
        host: The address to listen on, as for `serve`.
        port: The port to listen on.
        token: What a client must show, as for `serve`.
        rerank: The models for a second look, as for `serve`.
        on_indexed: It is called with the summary when the run ends.
        watch: Go on indexing, as `watch` does. It returns the last run's summary, if there was one.
    """
    from shotseek.pipeline.common.progress import log
    from shotseek.pipeline.indexing.driver import check

    request = IndexRequest.of(source=source, store=store, **options)
    device = "auto" if request.ray else request.device  # else it is the workers'
    with _listening(store, host, port, token, request.weights, device, Judges(rerank)) as server:
        latest, failure = server.latest, None
        latest.own_run = starting = Activity("running", "prepare", 0, 0, 0.0, None, None)
        with server.in_background():
            log.info(ADDRESS_LINE, server.url)
            if watch:
                watching, latest.own_run = new_watch(request, on_indexed), None
                with latest.following():
                    watching.until(server.ended)
                return watching.summary
            # This may download weights. A failed video must not end the serving.
            checked = check(request.model_copy(update={"strict": False}))
            from shotseek.flows.ray.address import check_ray
            from shotseek.flows.running import run_now

            check_ray(request)
            with latest.following():  # only now, or two threads would import the same libraries
                try:
                    with as_shotseek_errors():
                        summary = run_now(checked)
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
    if request.strict and summary.failed:
        raise VideosFailed(summary)
    return summary
