"""Keep a store up to date for as long as the program runs."""

from collections.abc import Callable
from functools import partial
from threading import Event
from typing import TYPE_CHECKING, Any

from shotseek.pipeline.common.errors import as_shotseek_errors
from shotseek.pipeline.common.options import takes_options
from shotseek.pipeline.common.paths import PathLike
from shotseek.pipeline.common.reports import IndexSummary
from shotseek.pipeline.formats.text_files import keeping_pipes
from shotseek.pipeline.indexing.request import GivenSources, IndexRequest

if TYPE_CHECKING:
    from shotseek.pipeline.indexing.watching import Watch


def new_watch(request: IndexRequest, on_indexed: Callable[[IndexSummary], object]) -> "Watch":
    from shotseek.flows.ray.address import check_ray
    from shotseek.flows.running import run_now
    from shotseek.pipeline.indexing.watching import Watch

    check_ray(request)
    return Watch(request, partial(run_now, starts_server=False), on_indexed)


@takes_options(IndexRequest)
@as_shotseek_errors()
@keeping_pipes()
def watch(
    source: GivenSources,
    store: PathLike,
    *,
    on_indexed: Callable[[IndexSummary], object] = lambda summary: None,
    stop: Event | None = None,
    **options: Any,
) -> None:
    """Run `index`, and again whenever files have finished copying or are gone, until interrupted.

    A mistaken request is raised at once. A later fault is logged, and the run is tried again.

    Args:
        on_indexed: It is called with the summary of the first run, and of each that publishes.
        stop: If another thread sets it, this returns once the run in hand has ended.
    """
    request = IndexRequest.of(source=source, store=store, **options)
    new_watch(request, on_indexed).until(stop or Event())
