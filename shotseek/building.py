"""Build stores and models. Each function imports what it needs, so `import shotseek` is instant."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypedDict, Unpack

from pipeline.choices import Decoder, Recipe, Rows, Sampling, ShotMode, SizeName
from pipeline.errors import as_shotseek_errors
from pipeline.paths import PathLike, absolute, listed
from pipeline.reports import ImportSummary, IndexPlan, IndexSummary, TrainingResult
from pipeline.text_files import keeping_pipes

if TYPE_CHECKING:
    from pipeline.index_run import Checked
    from pipeline.settings import IndexRequest


class IndexOptions(TypedDict, total=False):
    """The options of `shotseek index`. The store remembers those down to `weights`."""

    profile: PathLike | None
    models: PathLike | Sequence[PathLike]
    backbones: str | Sequence[str]
    shots: ShotMode | None
    sampling: Sampling | None
    concepts: PathLike | None
    weights: PathLike | None
    decoder: Decoder
    device: str
    allow_removal: bool
    ray: str | None
    redetect: bool
    retry_failed: bool
    workers: int | None


def _request(source: PathLike | None, store: PathLike, options: IndexOptions) -> "IndexRequest":
    from pipeline.settings import IndexRequest

    given = {"source": source, "store": store, **options}
    texts = {k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in given.items()}
    texts |= {key: listed(options.get(key, ())) for key in ("models", "backbones")}  # type: ignore[arg-type]
    return IndexRequest(**texts)  # type: ignore[arg-type]


def checked_request(source: PathLike | None, store: PathLike, options: IndexOptions) -> "Checked":
    """A mistake is reported at once, before Prefect takes its seconds to start."""
    from pipeline.index_run import check

    return check(_request(source, store, options))


@as_shotseek_errors()
@keeping_pipes()
def index(
    source: PathLike | None,
    store: PathLike,
    *,
    strict: bool = False,
    **options: Unpack[IndexOptions],
) -> IndexSummary:
    """Bring `store` up to date with the videos in `source` (None: the source it remembers).

    Unreadable videos are listed in the summary; with `strict` they raise `VideosFailed`, once
    the rest is published.
    """
    request = checked_request(source, store, options)
    from flows.running import run_now

    return run_now(request, strict)


@as_shotseek_errors()
def plan(source: PathLike | None, store: PathLike, **options: Unpack[IndexOptions]) -> IndexPlan:
    """The work, time and disk that `index` would need. The store is left as it is."""
    from pipeline.dry_run import plan_only

    return plan_only(_request(source, store, options))


@as_shotseek_errors()
def deploy(
    source: PathLike | None,
    store: PathLike,
    *,
    strict: bool = False,
    cron: str | None = None,
    **options: Unpack[IndexOptions],
) -> None:
    """Serve the deployments on your Prefect server until stopped, re-indexing as `cron` says."""
    request = checked_request(source, store, options).request
    from flows.deploying import serve_deployments

    serve_deployments(request, strict, cron)


@as_shotseek_errors()
def import_features(
    features: PathLike,
    store: PathLike,
    *,
    backbone: str | None = None,
    name: str | None = None,
    source: PathLike | None = None,
    shots: ShotMode | None = None,
    rows: Rows | None = None,
    weights: PathLike | None = None,
    device: str = "auto",
) -> ImportSummary:
    """Store a BigFile or `features.npy`, as `backbone`'s output or as a column called `name`."""
    from pipeline.importing import importer

    request = importer.ImportRequest(
        features=absolute(features),
        store=absolute(store),
        backbone=backbone,
        name=name,
        source=absolute(source) if source else None,
        shots=shots,
        rows=rows,
        weights=absolute(weights) if weights else None,
        device=device,
    )
    return importer.import_features(request)


@as_shotseek_errors()
@keeping_pipes()
def train(
    stores: PathLike | Sequence[PathLike],
    captions: PathLike | Sequence[PathLike],
    val: PathLike,
    out: PathLike,
    *,
    recipe: Recipe = "dual-task",
    size: SizeName | None = None,
    backbones: str | Sequence[str] = (),
    epochs: int | None = None,
    concept_count: int = 20,
    word_vectors: PathLike | None = None,
    exclusive: PathLike | None = None,
    wordnet: PathLike | None = None,
    captions_per_clip: int | None = None,
    weights: PathLike | None = None,
    seed: int = 0,
    device: str = "auto",
) -> TrainingResult:
    """Train a model into the folder `out`. Called again after an interruption, it resumes."""
    options = dict(locals())
    from pipeline.training import train as training
    from pipeline.training.request import TrainingRequest

    return training.train(TrainingRequest.of(**options))
