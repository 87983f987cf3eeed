"""One run of `shotseek index`, as steps that a scheduler calls in order."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from extractors.runtime import choose_runtime
from pipeline.collections.collection import SourceVideo
from pipeline.errors import InputError
from pipeline.housekeeping import exclusive_run, tidy
from pipeline.paths import absolute
from pipeline.progress import log
from pipeline.reports import IndexSummary
from pipeline.settings import IndexRequest
from pipeline.stages.catalogue import shot_table
from pipeline.stages.embed import embed_shots
from pipeline.stages.extract import BatchReport, release_networks
from pipeline.stages.plan import plan_batches
from pipeline.stages.prepare import adopt_job, prepare
from pipeline.stages.publish import publish
from pipeline.stages.removals import check_removals
from pipeline.stages.repair import repair_for_index
from pipeline.stages.survey import survey
from pipeline.status import store_status
from pipeline.store.shot_table import ShotTable
from pipeline.store.store import Store


class IndexRun:
    """Creating one surveys the source and plans `batches`, which any process may extract.

    `record` each batch's report, `embed` with each model, `publish`, and `close`. A store has one
    run at a time: another waits for its turn, or without `wait` raises `StoreBusy`.
    """

    def __init__(self, request: IndexRequest, wait: bool = True) -> None:
        self._seconds: dict[str, float] = defaultdict(float)
        self._extracted = BatchReport()
        self._request = request
        self._table: ShotTable | None = None
        with ExitStack() as turn:
            with self.timed("prepare"):
                if not Store.exists(path := absolute(request.store)):
                    prepare(request)  # so that a mistaken request leaves no trace
                self._store = Store.open_or_create(path)
                turn.enter_context(exclusive_run(self._store, wait))
                self._repaired = repair_for_index(self._store, request.allow_removal)
                self.job = prepare(request)
            with self.timed("survey"):
                self._survey()
            self.close = turn.pop_all().close

    def _survey(self) -> None:
        job, settings = self.job, self.job.settings
        is_new = not self._store.latest("generation")
        if is_new:  # at once, so that a bare rerun can resume the hashing
            adopt_job(self._store, job)
        self._collection = survey(self._store, settings.source, settings.shots, job.machine)
        self._check_removals()  # before a mistyped source is remembered
        if not is_new:
            adopt_job(self._store, job)
        videos, runtime = self._collection.videos, choose_runtime(job.machine.device)
        self.batches = plan_batches(self._store, videos, job.features, runtime.gpu is not None)
        if count := sum(len(batch.work) for batch in self.batches):
            backbones = ", ".join(column.name for column in job.features)
            where = "Ray" if self._request.ray else runtime
            log.info(
                "Decoding %d of %d videos for %s, on %s.", count, len(videos), backbones, where
            )

    def _check_removals(self) -> None:
        if not self._request.allow_removal:
            check_removals(self._store, self._collection)

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._seconds[stage] += time.perf_counter() - started

    def record(self, report: BatchReport) -> None:
        for video in self._collection.videos if report.changed else ():
            if video.key in report.changed and not report.decoded_by and self._all_unchanged(video):
                raise InputError(
                    f"A worker sees another file than this machine does at {video.path}: "
                    "every node must mount the same source, not a copy."
                )
        self._extracted.add(report)

    def _all_unchanged(self, video: SourceVideo) -> bool:
        """Any of the files with its content may be the one that was decoded."""
        return all(each.is_unchanged() for each in self._collection.videos if each.key == video.key)

    def _end_extraction(self) -> ShotTable:
        """The first call frees the networks, and fixes which shots the run will publish."""
        if self._table is None:
            release_networks()
            collection = self._collection
            collection.put_off_changed(self._extracted.changed)
            collection.set_aside(self._extracted.failed)
            self._table = shot_table(self._store, collection)
            if not len(self._table) and not collection.waiting:
                first, count = collection.failed[0], len(collection.failed)
                raise InputError(
                    f"No video in {self.job.settings.source} could be indexed "
                    f"({count} failed; {first.video}: {first.reason.rstrip('.')})."
                )
            self._check_removals()
        return self._table

    def embed(self, model: str) -> None:
        table = self._end_extraction()
        with self.timed("embed"):
            embed_shots(self._store, table, model, self.job.cards[model], self.job.machine)

    def publish(self) -> IndexSummary:
        store, job, table = self._store, self.job, self._end_extraction()
        with self.timed("publish"):
            origin = self._collection.origin(store.damage())
            published = len(table) > 0 and publish(
                store,
                table,
                origin,
                job.cards,
                job.default_models,
                surveyed=not self._collection.waiting,
                machine=job.machine,
            )
        with self.timed("tidy"):
            tidy(store)
        return IndexSummary(
            **vars(store_status(store)),
            published=published,
            decoded=dict(self._extracted.decoded_by),
            seconds=dict(self._seconds),
            extract_seconds=self._extracted.seconds,
            waiting=self._collection.waiting,
            repaired=self._repaired,
        )
