"""Index again whenever the sources have changed and come to rest.

It looks at the files, since no system tells of changes on a network drive or in a bucket.
"""

import math
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from shotseek.operating_system import is_address
from shotseek.pipeline.common.digests import file_stamp
from shotseek.pipeline.common.errors import InputError, ShotseekError, as_shotseek_errors
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.common.reports import IndexSummary
from shotseek.pipeline.indexing.driver import Checked, check
from shotseek.pipeline.indexing.request import IndexRequest
from shotseek.pipeline.indexing.settings import Settings
from shotseek.pipeline.indexing.stages.sources import NoVideosYet, find_sources
from shotseek.pipeline.indexing.worker import supervisor
from shotseek.pipeline.sources.files import Listing
from shotseek.pipeline.store.store import Store

REST_SECONDS = 10.0  # a file that has not changed for so long has finished copying
LOOK_SECONDS, REMOTE_LOOK_SECONDS, LONGEST_LOOK_SECONDS = 3.0, 30.0, 600.0  # between looks
MOST_SHARE = 0.01  # of the time, for looking
RETRY_SECONDS, LONGEST_RETRY_SECONDS = 60.0, 3600.0  # each wait is twice the one before
OF_EVERY_RUN = ("store", "weights", "device", "decoder", "workers", "ray")
GONE = "gone"  # in place of a stamp


def _stamp(path: Path) -> str:
    with suppress(OSError):
        return file_stamp(path)
    return "unreadable"


def _age(path: Path) -> float:
    with suppress(OSError):
        return max(0.0, time.time() - path.stat().st_ctime_ns / 1e9)
    return math.inf


class Arrivals:
    """Which files have come to rest, and whether a run has seen them so. Times are in seconds."""

    def __init__(self) -> None:
        self._stamps: dict[Path, str] = {}
        self._restless: dict[Path, float] = {}  # since when each has had its stamp
        self.has_news = self._is_first_look = True

    def note(self, stamps: Mapping[Path, str], now: float) -> None:
        for path in self._stamps.keys() | stamps.keys():
            if (stamp := stamps.get(path, GONE)) != self._stamps.get(path):
                # The file's own time is trusted only at first, as another machine's clock set it.
                self._restless[path] = now - (_age(path) if self._is_first_look else 0)
                self._stamps[path] = stamp
        for path in [p for p, since in self._restless.items() if now - since >= REST_SECONDS]:
            del self._restless[path]
            if self._stamps[path] == GONE:
                del self._stamps[path]
            self.has_news = True
        self._is_first_look = False

    def is_at_rest(self, path: Path) -> bool:
        return path not in self._restless and self._stamps.get(path) == _stamp(path)


class Watch:
    """`run` completes a checked request. `on_indexed` hears of the first run, and each change."""

    def __init__(
        self,
        request: IndexRequest,
        run: Callable[[Checked], IndexSummary],
        on_indexed: Callable[[IndexSummary], object],
    ) -> None:
        """A mistaken request is raised here. Later faults are logged, and tried again."""
        if request.strict:
            raise InputError("--strict ends a run with an error, but --watch does not end.")
        with suppress(NoVideosYet):
            check(request)
        self._request, self._run, self._on_indexed = request, run, on_indexed
        self._arrivals, self._said = Arrivals(), list[str]()
        self._retry_at, self._retry_seconds = math.inf, RETRY_SECONDS
        self.summary: IndexSummary | None = None  # of the last run

    def until(self, stop: threading.Event) -> None:
        """Ctrl-C ends it too. It is raised only if it cuts a run short."""
        log.info("Watching for new videos (Ctrl-C stops it).")
        while not stop.is_set():
            try:
                pause = self.look(time.monotonic())
                if not self.is_due(time.monotonic()):
                    stop.wait(pause)
                    continue
            except KeyboardInterrupt:
                return
            self.index(time.monotonic)

    def _remembered(self) -> tuple[Store | None, Settings]:
        store = Store(self._request.store) if Store.exists(self._request.store) else None
        return store, Settings.of(store)

    def look(self, now: float) -> float:
        """Returns the seconds until the next look."""
        began, places = time.monotonic(), [self._request.source, *self._request.add_sources]
        try:
            with as_shotseek_errors():
                store, settings = self._remembered()
                places += [each.place for each in settings.records]
                listing = find_sources(store, settings, self._request) or Listing([])
            self._say(listing.advice)
        except ShotseekError as error:
            listing = Listing([])
            self._say([str(error)])
        self._arrivals.note({p: _stamp(p) for p in (*listing.names, *listing.subtitles)}, now)
        is_remote = any(is_address(place or "") for place in places)
        earned = min((time.monotonic() - began) / MOST_SHARE, LONGEST_LOOK_SECONDS)
        return max(REMOTE_LOOK_SECONDS if is_remote else LOOK_SECONDS, earned)

    def _say(self, lines: list[str]) -> None:
        for line in lines:
            if line not in self._said:
                log.warning("%s", line)
        self._said = lines

    def is_due(self, now: float) -> bool:
        return self._arrivals.has_news or now >= self._retry_at

    def index(self, clock: Callable[[], float]) -> None:
        if self._arrivals.has_news:
            self._arrivals.has_news, self._retry_seconds = False, RETRY_SECONDS
        self._retry_at = math.inf
        try:
            with as_shotseek_errors():
                summary = self._attempt()
        except NoVideosYet:  # which a look has said
            return
        except ShotseekError as error:
            log.error("Indexing failed, and will be tried again: %s", error)
        else:
            if summary.published or (summary.generation and not self.summary):
                self._on_indexed(summary)
            self.summary = summary
            if not (summary.failed or summary.waiting):
                return
        self._retry_at = clock() + self._retry_seconds
        self._retry_seconds = min(2 * self._retry_seconds, LONGEST_RETRY_SECONDS)

    def _attempt(self) -> IndexSummary:
        checked = check(self._request, self._arrivals.is_at_rest)
        try:
            return self._run(checked)
        finally:
            supervisor.stop()  # an idle worker would keep its memory, and the GPU's
            if not checked.job or self._remembered()[1] == checked.job.settings:
                # The store has the rest. A flag such as --allow-removal was meant for one run.
                kept = {name: getattr(self._request, name) for name in OF_EVERY_RUN}
                self._request = IndexRequest.of(**kept)
