"""Bring a store's shots and features up to date with a source. `index` and `import` both do this.

One thread hashes and plans the files in waves, and one for each worker takes batches of that
backlog. The caller's own thread stays free, to publish what is ready.
"""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from dataclasses import dataclass, replace

from shotseek.operating_system import is_address
from shotseek.pipeline.common.choices import ShotMode
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.common.progress import Progress, log
from shotseek.pipeline.common.reports import Problem
from shotseek.pipeline.indexing.stages.backlog import Amount, Backlog
from shotseek.pipeline.indexing.stages.catalogue import known_shots, shots_without_video
from shotseek.pipeline.indexing.stages.crew import Crew, LocalCrew, wait_for
from shotseek.pipeline.indexing.stages.extract import BatchReport
from shotseek.pipeline.indexing.stages.failures import Failures
from shotseek.pipeline.indexing.stages.interim import with_published
from shotseek.pipeline.indexing.stages.plan import (
    Needs,
    backbones_of,
    find_needs,
    videos_of,
    with_lengths,
)
from shotseek.pipeline.indexing.stages.removals import Removals, check_removals, find_removals
from shotseek.pipeline.indexing.stages.survey import adopt_imported, survey
from shotseek.pipeline.indexing.stages.waves import waves
from shotseek.pipeline.indexing.worker import supervisor
from shotseek.pipeline.sources.collection import (
    Collection,
    SourceFile,
    SourceVideo,
    hash_all,
    hash_files,
)
from shotseek.pipeline.sources.files import Listing
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.generation import Origin
from shotseek.pipeline.store.shot_table import ShotTable
from shotseek.pipeline.store.store import Store

# For so long, files are hashed only as the workers need them, which leaves those the cores.
OPENING_SECONDS = 90
MOST_THREADS = 128  # more than there can be workers


@dataclass(frozen=True)
class Outcome:
    table: ShotTable
    origin: Origin
    removals: Removals


class Extraction:
    """Creating one only lists what is new. Then `begin`, `run`, take the `outcome`, and `close`.

    With None for `features`, it only finds the shots that are unknown.
    """

    def __init__(
        self,
        store: Store,
        listing: Listing | None,
        mode: ShotMode,
        features: Sequence[ColumnSpec] | None,
        machine: Machine,
        allow_removal: bool = False,
        retry_failed: bool = False,
    ) -> None:
        self._store, self._mode, self._features, self._machine = store, mode, features, machine
        self._allow_removal = allow_removal
        self._digests, self._failures = store.video_digests(), Failures(store, machine.decoder)
        if retry_failed:
            self._failures.forget()
        self.collection = survey(store, listing, mode, self._digests)
        for old, new in listing.moved if listing else ():
            log.info("Looking for the videos of %s in %s.", old.place, new.place)
        self.report = BatchReport()
        self.backlog = Backlog(self._hear, self._record)
        self._lock = threading.RLock()  # over the collection, the report and the failures
        self._lacking: dict[str, SourceVideo] = {}  # by key; of some, the work may since be done
        self._pool = ThreadPoolExecutor(MOST_THREADS, "extraction")
        self._threads: list[Future[None]] = []
        self._progress: Progress | None = None
        self.on_progress: Callable[[], None] = lambda: None
        self._needs: Needs = {}

    def begin(self) -> None:
        """Stops a mistaken source. It hashes every file first only where it cannot do without."""
        store, collection = self._store, self.collection
        loose = shots_without_video(store) if collection.listing else {}
        # Videos that seem to be gone may only have moved.
        if loose or (collection.unhashed and find_removals(store, collection, False).is_mass):
            hash_all(collection, self._mode, self._digests, keep_hashes=True)
        if loose:
            failed = self._failures.among(collection.videos)
            sound = [video for video in collection.videos if video.key not in failed]
            adopt_imported(store, replace(collection, videos=sound), loose, self._machine)
        self._needs = self._find_needs(store, collection.videos)
        check_removals(store, collection, self._allow_removal)

    @property
    def has_work(self) -> bool:
        return bool(self.collection.unhashed or videos_of(self._needs))

    def _find_needs(self, store: Store, videos: Sequence[SourceVideo]) -> Needs:
        """Less the videos that failed before, and those that are planned already."""
        if self._features is None:
            known = known_shots(store, videos)
            videos = [video for video, shots in zip(videos, known, strict=True) if shots is None]
        needs = find_needs(store, videos, self._features or ())
        with self._lock:
            failed = self._failures.among(videos_of(needs))
            self.report.failed |= failed
            self.collection.set_aside(failed)
            needs = _only(needs, {v.key for v in videos} - failed.keys() - self._lacking.keys())
            self._lacking |= {video.key: video for video in videos_of(needs)}
        return needs

    def _in_thread(self, function: Callable[..., None], *arguments: object) -> None:
        """With the caller's context, in which a scheduler finds its run."""
        self._threads.append(self._pool.submit(copy_context().run, function, *arguments))

    def start(self, to_warm: LocalCrew | None = None) -> None:
        """Start planning, if that has not begun. A crew loads its networks once there is work."""
        if not self._threads:
            self._in_thread(self._plan, to_warm)

    def _plan(self, to_warm: LocalCrew | None) -> None:
        store, backlog, began = Store(self._store.path), self.backlog, time.monotonic()
        files: list[SourceFile | SourceVideo] = [*videos_of(self._needs)]
        files += self.collection.unhashed.values()
        seconds = 0.0
        try:
            with supervisor.seated("headers", backlog.called_off):
                for wave in waves(files):
                    backlog.wait_until_empty(began + OPENING_SECONDS - time.monotonic())
                    needs = self._needs_of(store, wave.files)
                    if needs and to_warm:
                        backbones = backbones_of(next(iter(needs)))
                        self._pool.submit(to_warm.warm_up, backlog, backbones)
                        to_warm = None
                    needs = with_lengths(needs)
                    for work in needs.values():
                        seconds += sum(each.seconds for each in work)
                        if wave.is_opening:
                            work.sort(key=lambda each: each.seconds)
                    backlog.add(needs, Amount(wave.files_left, seconds * wave.bytes_left_a_byte))
        finally:
            backlog.close()

    def _needs_of(self, store: Store, files: Sequence[SourceFile | SourceVideo]) -> Needs:
        unhashed = [file for file in files if isinstance(file, SourceFile)]
        videos = []
        with closing(hash_files(unhashed, self._mode, self._digests, True)) as results:
            for result in results:
                if self.backlog.called_off.is_set():
                    raise supervisor.Stopped("The run was stopped.")
                videos.append(result)
        with self._lock:  # or a video could be taken for ready before its needs are known
            for result in videos:
                self.collection.add(result)
            needs = self._find_needs(store, [v for v in videos if isinstance(v, SourceVideo)])
        planned = _only(self._needs, {file.key for file in files if isinstance(file, SourceVideo)})
        for columns, work in planned.items():
            needs.setdefault(columns, []).extend(work)
        return needs

    def run(self, crew: Crew, meanwhile: Callable[[], None] = lambda: None) -> None:
        """`meanwhile` is called often, in this thread, until all is decoded."""
        self.start()
        if self.backlog.wait_for_work():
            with crew.at_work(self.backlog) as shift:
                self._announce(shift.where)
                try:
                    with Progress("Extracting", self.backlog.total.seconds, "video-s") as progress:
                        self._progress = progress
                        for loop in shift.loops:
                            self._in_thread(loop)
                        wait_for(self._threads, meanwhile)
                finally:
                    self.close()
        wait_for(self._threads, meanwhile)

    def _announce(self, where: str) -> None:
        log.info(
            "Decoding %s%d of %d videos for %s, on %s.",
            "up to " if self.backlog.is_guess else "",
            self.backlog.total.videos,
            len(self.collection.videos) + len(self.collection.unhashed),
            ", ".join(column.name for column in self._features or ()) or "their shots",
            where,
        )

    def _hear(self, seconds: float) -> None:
        if self._progress:
            self._progress.expect(self.backlog.total.seconds)
            self._progress.advance(seconds)
        self.on_progress()

    def _record(self, report: BatchReport) -> None:
        with self._lock:
            for key in () if report.decoded_by else report.changed:
                # Any of the files with that content may be the one that was decoded.
                copies = [video for video in self.collection.videos if video.key == key]
                if all(not is_address(v.path) and v.is_unchanged() for v in copies):
                    raise InputError(
                        f"A worker sees another file than this machine does at {copies[0].path}: "
                        "every node must mount the same source, not a copy."
                    )
            self.report.add(report)
            self._failures.note(report)

    def ready(self) -> Collection:
        """The collection as it is now, with only the videos that the store has all of."""
        with self._lock:
            collection = replace(
                self.collection,
                videos=[*self.collection.videos],
                failed=[*self.collection.failed],
                unread=set(),
            )
            failed, planned = dict(self.report.failed), list(self._lacking.values())
        lacking = {v.key for v in videos_of(find_needs(self._store, planned, self._features or ()))}
        collection.set_aside(failed)
        collection.videos = [video for video in collection.videos if video.key not in lacking]
        collection.sort()
        return collection

    def outcome(self) -> Outcome:
        """What there is to publish, once nothing is left to decode."""
        collection, report = self.collection, self.report
        collection.sort()
        collection.put_off_changed(report.changed)
        collection.set_aside(report.failed, report.passing)
        removals = find_removals(self._store, collection, self._allow_removal)
        table, origin = with_published(self._store, collection, removals.kept)
        if not len(table) and collection.failed and not collection.waiting:
            first, count = collection.failed[0], len(collection.failed)
            raise InputError(
                f"No video in {', '.join(each.root for each in origin.sources)} could be indexed "
                f"({count} failed; {first.video}: {first.reason.rstrip('.')})."
            )
        if removals.is_mass:
            check_removals(self._store, collection, self._allow_removal)
        if not removals.kept:  # a drive that comes back need not be hashed again
            self._digests.forget_unasked()
        failed = sorted({*removals.problems, *origin.failed}, key=_folders_first)
        origin = replace(origin, failed=failed)
        return Outcome(table, origin, removals)

    def close(self) -> None:
        """Stops what is still at work."""
        self.backlog.call_off()
        self._pool.shutdown()
        self._digests.save()


def _folders_first(problem: Problem) -> tuple[bool, str, str]:
    return not problem.video.endswith("/"), problem.video, problem.reason


def _only(needs: Needs, keys: set[str]) -> Needs:
    found = {columns: [w for w in work if w.video.key in keys] for columns, work in needs.items()}
    return {columns: work for columns, work in found.items() if work}
