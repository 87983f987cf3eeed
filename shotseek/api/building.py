"""Build stores and models. Each function imports what it needs, so `import shotseek` is quick."""

from collections.abc import Sequence
from typing import Any

from shotseek.pipeline.common.errors import InputError, as_shotseek_errors
from shotseek.pipeline.common.options import takes_options
from shotseek.pipeline.common.paths import PathLike
from shotseek.pipeline.common.reports import ImportSummary, IndexPlan, IndexSummary, TrainingResult
from shotseek.pipeline.formats.text_files import keeping_pipes
from shotseek.pipeline.indexing.importing.request import ImportRequest
from shotseek.pipeline.indexing.request import GivenSources, IndexRequest
from shotseek.pipeline.training.request import TrainingRequest


@takes_options(IndexRequest)
@as_shotseek_errors()
@keeping_pipes()
def index(source: GivenSources, store: PathLike, **options: Any) -> IndexSummary:
    """Bring a store up to date with a folder of videos, as in `index("videos", "store")`.

    `source` may be a list of several, or None for those that the store remembers. Videos that
    cannot be read are listed in the summary. With `strict` they raise `VideosFailed`, once the rest
    is published.
    """
    from shotseek.pipeline.indexing.driver import check

    # A mistake is reported at once, before Prefect takes its seconds to start.
    checked = check(IndexRequest.of(source=source, store=store, **options))
    from shotseek.flows.running import run_now

    return run_now(checked)


@takes_options(IndexRequest)
@as_shotseek_errors()
def plan(source: GivenSources, store: PathLike, **options: Any) -> IndexPlan:
    """Tell the work, time and disk that `index` would need. The store is left as it is."""
    from shotseek.pipeline.indexing.dry_run import plan_only

    return plan_only(IndexRequest.of(source=source, store=store, **options))


@takes_options(IndexRequest)
@as_shotseek_errors()
def deploy(
    source: GivenSources, store: PathLike, *, cron: str | None = None, **options: Any
) -> None:
    """Serve indexing and training as deployments on your Prefect server, until interrupted.

    Args:
        cron: When to index again, as in "0 3 * * *".
    """
    from shotseek.pipeline.indexing.driver import check

    request = check(IndexRequest.of(source=source, store=store, **options)).request
    if request.drop_sources:
        raise InputError("A source is dropped once, so do that with `index`, and then deploy.")
    from shotseek.flows.deploying import serve_deployments

    serve_deployments(request, cron)


@takes_options(ImportRequest)
@as_shotseek_errors()
def import_features(features: PathLike, store: PathLike, **options: Any) -> ImportSummary:
    """Store the features of a BigFile or a `features.npy`. Give either `backbone` or `name`."""
    from shotseek.pipeline.indexing.importing import importer

    return importer.import_features(ImportRequest.of(features=features, store=store, **options))


@takes_options(TrainingRequest)
@as_shotseek_errors()
@keeping_pipes()
def train(
    stores: PathLike | Sequence[PathLike],
    captions: PathLike | Sequence[PathLike],
    val: PathLike,
    out: PathLike,
    **options: Any,
) -> TrainingResult:
    """Train a model on stored features. Called again after an interruption, it resumes."""
    request = TrainingRequest.of(stores=stores, captions=captions, val=val, out=out, **options)
    from shotseek.pipeline.training import train as training

    return training.train(request)
