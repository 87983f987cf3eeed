"""Index runs with no scheduler, and all that a user can see of a store."""

import shutil
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import shotseek
from shotseek.pipeline.indexing.driver import IndexRun, check
from shotseek.pipeline.indexing.request import IndexRequest
from shotseek.pipeline.indexing.stages.crew import Shift, work_through
from shotseek.pipeline.indexing.stages.extract import extract_here
from shotseek.pipeline.indexing.worker.supervisor import FIRST
from shotseek.pipeline.store.columns import THUMBNAILS

RELEASED = Path(__file__).parents[1] / "released"


def unpack_release(name, folder):
    shutil.unpack_archive(RELEASED / f"{name}.zip", folder)
    return folder


def run_index(source, store, extract=extract_here, on_batch=lambda batch: None, **options):
    request = IndexRequest.of(store=store, source=source, **options)
    return complete_here(check(request), extract, on_batch)


def complete_here(checked, extract=extract_here, on_batch=lambda batch: None):
    def extract_and_tell(store, batch, machine, advance):
        report = extract(store, batch, machine, advance)
        on_batch(batch)
        return report

    @contextmanager
    def at_work(backlog):
        arguments = (backlog, extract_and_tell, run.job.store, run.job.machine)
        yield Shift("cpu", [partial(work_through, *arguments, seat=FIRST, on_gpu=False)])

    with IndexRun(checked) as run:
        return run.complete(SimpleNamespace(at_work=at_work))


def found(opened):
    """Each shot's place, and its scores by embedding and by concept, in one generation."""
    searches = [opened.search("red and blue", 1000, mode=m) for m in ("embedding", "concept")]
    assert len({results.generation for results in searches}) == 1
    by_concept = {hit.shot: hit.score for hit in searches[1]}
    return {
        hit.shot: (Path(hit.path).name, hit.start, hit.end, hit.score, by_concept[hit.shot])
        for hit in searches[0]
    }


def contents(opened):
    """`found`, with each shot's frame numbers, colours and thumbnail."""
    shots, generation = found(opened), opened._generation
    table, store = generation.shots, generation.store
    columns = [THUMBNAILS, *sorted(store.feature_columns(), key=lambda column: column.name)]
    rows = [store.column(column).read(table.keys) for column in columns]
    return {
        shot: (*shots[shot], *(each[row].tobytes() for each in rows))
        for row, shot in enumerate(table.ids)
    }


def contents_of(store):
    with shotseek.open(store) as opened:
        return contents(opened)


def same(ours, theirs):
    """Scores may differ in float16's last digit, as shots are embedded in other batches."""
    return ours.keys() == theirs.keys() and all(
        np.isclose(a, b, atol=0.005) if isinstance(a, float) else a == b
        for shot in ours
        for a, b in zip(ours[shot], theirs[shot], strict=True)
    )
