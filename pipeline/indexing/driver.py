"""One run of `shotseek index`: the driver that the flows and the tests call."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

from shotseek.pipeline.common.errors import StoreDamaged
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.common.reports import IndexSummary, Problem
from shotseek.pipeline.indexing.extraction import Extraction, Outcome
from shotseek.pipeline.indexing.housekeeping import exclusive_run, tidy
from shotseek.pipeline.indexing.publisher import Publisher, Step, directly
from shotseek.pipeline.indexing.request import IndexRequest
from shotseek.pipeline.indexing.spans import count_older, redetection
from shotseek.pipeline.indexing.stages.backlog import Backlog
from shotseek.pipeline.indexing.stages.crew import Crew, LocalCrew
from shotseek.pipeline.indexing.stages.file_texts import read_files, unread_files
from shotseek.pipeline.indexing.stages.interim import USUAL_SHOT_SECONDS, Pace, interim_table
from shotseek.pipeline.indexing.stages.prepare import IndexJob, IsAtRest, adopt_job, prepare
from shotseek.pipeline.indexing.stages.publish import describe
from shotseek.pipeline.indexing.stages.removals import is_interim
from shotseek.pipeline.indexing.stages.repair import repair_for_index
from shotseek.pipeline.indexing.status import store_status
from shotseek.pipeline.indexing.transcription import Transcription
from shotseek.pipeline.indexing.worker import supervisor
from shotseek.pipeline.sources.files import printable
from shotseek.pipeline.store.activity import reporting_activity
from shotseek.pipeline.store.columns import THUMBNAILS, ColumnSpec
from shotseek.pipeline.store.generation import Origin, undamaged_generation
from shotseek.pipeline.store.store import Store
from shotseek.pipeline.store.sweeping import Sweeper


class Checked(NamedTuple):
    """A request in which no mistake was found."""

    request: IndexRequest
    job: IndexJob | None  # None if the store must be repaired first
    began: float  # by `time.monotonic`
    is_at_rest: IsAtRest | None = None


def check(request: IndexRequest, is_at_rest: IsAtRest | None = None) -> Checked:
    """Writes nothing, so a mistaken request leaves no trace."""
    began, job = time.monotonic(), None
    with suppress(StoreDamaged):
        job = prepare(request, is_at_rest)
    return Checked(request, job, began, is_at_rest)


class IndexRun:
    """Use it in a `with` block, and `complete` it there.

    A store has one run at a time: another waits for its turn, or without `wait` raises `StoreBusy`.
    """

    def __init__(self, checked: Checked, wait: bool = True) -> None:
        self.request, job, self._began, is_at_rest = checked
        self._seconds: dict[str, float] = defaultdict(float)
        self._store = store = Store.open_or_create(self.request.store)
        with ExitStack() as turn:
            turn.enter_context(exclusive_run(store, wait))
            self._activity = turn.enter_context(reporting_activity(store.path))
            self._repaired = repair_for_index(store, self.request.allow_removal)
            is_current = job and job.commits == store.history.commits and not self._repaired
            self.job = job if job and is_current else prepare(self.request, is_at_rest)
            self._turn = turn.pop_all()
        self._seconds["prepare"] = time.monotonic() - self._began
        self._publisher = Publisher(
            store, self.job.cards, self.job.default_models, self.job.machine
        )
        generation = undamaged_generation(store)
        self._shots_before = generation.manifest.shots if generation else 0

    def __enter__(self) -> "IndexRun":
        return self

    def __exit__(self, *exception: Any) -> None:
        self._turn.__exit__(*exception)

    @contextmanager
    def _stage(self, name: str) -> Iterator[None]:
        self._activity.update(stage=name)
        started = time.perf_counter()
        yield
        self._seconds[name] += time.perf_counter() - started

    @cached_property
    def _extraction(self) -> Extraction:
        store, job, request = self._store, self.job, self.request
        with self._stage("survey"):
            if is_new := not store.latest("generation"):  # at once, so that a bare rerun resumes
                adopt_job(store, job)
            if request.redetect and (entry := redetection(store)):
                store.commit(entry)
            extraction = Extraction(
                store,
                job.listing,
                job.settings.shots,
                job.features,
                job.machine,
                request.allow_removal,
                request.retry_failed,
            )
            self._turn.callback(extraction.close)
            extraction.begin()
            if not is_new:  # only now, or a mistyped source would be remembered
                adopt_job(store, job)
        extraction.on_progress = partial(self._tell_progress, extraction.backlog)
        return extraction

    @cached_property
    def _outcome(self) -> Outcome:
        outcome = self._extraction.outcome()
        return replace(outcome, table=self._publisher.with_parts(outcome.table))

    @cached_property
    def _transcriptions(self) -> list[Transcription]:
        """To be asked for once the files are read, which tell what has sound and subtitles."""
        videos, table = self._extraction.collection.videos, self._outcome.table
        return [
            Transcription(self._store, column, videos, table, self.request.retry_failed)
            for column in self.job.texts
        ]

    @property
    def _offline(self) -> dict[str, str]:
        return self.job.listing.offline if self.job.listing else {}

    def _origin(self) -> Origin:
        origin = self._outcome.origin
        unread = [problem for each in self._transcriptions for problem in each.problems]
        # In one order, so that unplugging a drive is no change to publish.
        damaged = sorted([*origin.damaged, *unread], key=lambda problem: problem.video)
        return replace(origin, damaged=damaged)

    def survey(self) -> None:
        """Find what is new. Only the first call does anything."""
        assert self._extraction

    def summary_if_idle(self) -> IndexSummary | None:
        """If there is nothing to do, that ends the run. It is found out with no worker or model."""
        if self._extraction.has_work or self._repaired:
            return None
        if not (generation := undamaged_generation(self._store)) or is_interim(generation):
            return None
        with self._stage("survey"):
            outcome, job = self._outcome, self.job
            if any(unread_files(self._store, self._extraction.collection.videos)):
                return None
            if any(each.work for each in self._transcriptions):
                return None
            wanted = describe(
                self._store, outcome.table, self._origin(), job.cards, job.default_models
            )
        return self._end(False) if generation.manifest == wanted else None

    def warm_up(self) -> None:
        """Hash the first files and load the networks, while the caller gets ready."""
        request, job = self.request, self.job
        crew = None if request.ray else LocalCrew(job.store, job.machine, request.workers)
        self._extraction.start(crew)

    def complete(self, crew: Crew, step: Step = directly) -> IndexSummary:
        step("survey", self.survey)
        backlog = self._extraction.backlog
        look = self._paced(
            partial(step, "publish-interim", self._publish_interim),
            backlog,
            [THUMBNAILS, *self.job.features],
            self._began,
            lambda: self._shots_before + backlog.done.seconds / USUAL_SHOT_SECONDS,
        )
        with self._stage("extract"):
            self._extraction.run(crew, look)
        table, collection = self._outcome.table, self._extraction.collection
        self._activity.update(share=1.0, seconds_left=None)
        if not len(table):
            return self._end(False)

        def in_its_stage(name: str, do: Callable[[], Any]) -> Any:
            with self._stage(name.partition("-")[0]):
                return step(name, do)

        in_its_stage("subtitles", partial(read_files, self._store, collection.videos))
        is_whole = not (collection.waiting or self._outcome.removals.kept or self._offline)
        published = self._publisher.make_searchable(table, self._origin(), is_whole, in_its_stage)

        def publish_words() -> bool:
            return self._publisher.publish(table, self._origin(), is_whole)

        def words_meanwhile() -> float:
            if step("publish-interim", publish_words):
                Sweeper(self._store).superseded(keep_generations=2)
            return 0.0

        for each in (each for each in self._transcriptions if each.work):
            with self._stage(each.column.name):
                self._activity.update(videos_done=0, videos=len(each.work), share=0.0)
                look = self._paced(
                    words_meanwhile, each.backlog, [each.column], time.monotonic(), table.__len__
                )
                each.run(crew, look)
            published |= in_its_stage("publish", publish_words)
        return self._end(published)

    def _paced(
        self,
        publish: Callable[[], float],
        backlog: Backlog,
        columns: Sequence[ColumnSpec],
        began: float,
        shots: Callable[[], float],
    ) -> Callable[[], None]:
        """What to call often while workers fill the columns: now and then it publishes.

        `publish` returns those of its seconds that the run's end is spared.
        """

        def segments() -> int:
            return sum(len(self._store.history.segments.get(column, ())) for column in columns)

        pace, published = Pace(), segments()

        def look() -> None:
            nonlocal published
            self._tell_progress(backlog)
            stored, started = segments(), time.monotonic()
            if stored != published and pace.is_due(
                started - began, backlog.seconds_left(), shots()
            ):
                published, spared = stored, publish()
                cost = time.monotonic() - started - spared
                pace.note(time.monotonic() - began, cost, shots())
                self._seconds["publish meanwhile"] += cost

        return look

    def _publish_interim(self) -> float:
        """Returns the seconds that embedding and reading took, which the run's end is spared."""
        found = interim_table(self._store, ready := self._extraction.ready(), self.job.cards)
        if not found or not len(found[0]):
            return 0.0
        started = time.monotonic()
        table, origin = self._publisher.with_parts(found[0]), found[1]
        self._publisher.embed(table)
        with supervisor.apart():  # the others are busy
            read_files(self._store, ready.videos)
        embedding = time.monotonic() - started
        if self._publisher.publish(table, origin, surveyed=False, interim=True):
            Sweeper(self._store).superseded(keep_generations=2)
            log.info("Published so far: %d of the videos can be searched.", len(table.videos))
        return embedding

    def _tell_progress(self, backlog: Backlog) -> None:
        done, total = backlog.done, backlog.total
        self._activity.update_now_and_then(
            videos_done=done.videos,
            videos=total.videos,
            share=min(1.0, done.seconds / total.seconds) if total.seconds else 0.0,
            seconds_left=backlog.seconds_left(),
        )

    def _end(self, published: bool) -> IndexSummary:
        with self._stage("tidy"):
            tidy(self._store)
        status = store_status(self._store, self._offline)
        self._turn.close()
        extraction, listing = self._extraction, self.job.listing
        passed_over = sorted(listing.passed_over.items()) if listing else []
        return IndexSummary(
            **vars(replace(status, indexing=None)),
            published=published,
            decoded=dict(extraction.report.decoded_by),
            seconds=dict(self._seconds),
            extract_seconds=extraction.report.seconds,
            waiting=extraction.collection.waiting,
            repaired=self._repaired,
            removed=len(self._outcome.removals.gone),
            older_shots=count_older(self._store, extraction.collection.videos),
            passed_over=[Problem(printable(name), why) for name, why in passed_over],
        )
