"""Keep a store's latest generation open and ready to search, or say why there is none."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from shotseek.api.opened import OpenStore
from shotseek.pipeline.common.errors import (
    NotFoundError,
    ShotseekError,
    StoreError,
    as_shotseek_errors,
)
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.common.reports import Activity, Status
from shotseek.pipeline.indexing.status import store_status
from shotseek.pipeline.store.activity import read_activity
from shotseek.pipeline.store.log import Log
from shotseek.pipeline.store.store import Store
from shotseek.web import cached_answers
from shotseek.web.advice import LOADING, Advice, advice_for

LOOK_SECONDS = 1.0
RETRY_SECONDS = 30.0  # a try may load a model
EMPTY = Status(0, None, 0, 0, {}, {}, [], [], [])


class Latest:
    """A new generation is loaded aside, so no request waits for it, and each sees only one."""

    def __init__(self, path: Path, open_store: Callable[[Path], OpenStore]) -> None:
        self._path, self._open_store = path, open_store
        self._current: OpenStore | None = None
        self._lock = threading.Lock()
        self._users: Counter[OpenStore] = Counter()  # being the current one counts as a use
        # Until there is a current one: what the store held, after how many commits, and
        # what keeps a generation with a model out of service.
        self._unready, self._commits = EMPTY, -1
        self._hindrance: Advice | None = None
        # This process's own run, before the store tells of it or if it failed.
        self.own_run: Activity | None = None

    @property
    def generation(self) -> int:
        """The one in service, or 0."""
        with suppress(StoreError), self.using() as store:
            return store.generation
        return 0

    def activity(self) -> Activity | None:
        recorded = read_activity(self._path)
        if recorded and recorded.state == "running":
            self.own_run = None
        return self.own_run or recorded

    def status(self) -> Status:
        status = self._unready
        with suppress(StoreError), self.using() as store:
            status = replace(cached_answers.status(store), sources=store.sources())
        return replace(status, indexing=self.activity())

    def advice(self) -> Advice:
        """For as long as nothing is in service."""
        status = replace(self._unready, indexing=self.activity())
        return self._hindrance or advice_for(self._path, status)

    def _ready(self) -> OpenStore:
        store = self._open_store(self._path)
        try:
            # Loads the models. The one in service shares its text tower, which stays loaded.
            for hit in store.search("a person", k=1):
                store.neighbours(hit.shot)
                with suppress(NotFoundError):
                    store.thumbnail(hit.shot)
            cached_answers.status(
                store
            )  # now, since later it would be a newer generation's, or an error
        except BaseException:
            store.close()
            raise
        return store

    def _release(self, store: OpenStore | None) -> None:
        if store is None:
            return
        with self._lock:
            self._users[store] -= 1
            if not self._users[store]:
                del self._users[store]
                store.close()

    @contextmanager
    def using(self) -> Iterator[OpenStore]:
        with self._lock:
            if store := self._current:
                self._users[store] += 1
        if not store:
            raise StoreError(str(self.advice()))
        try:
            yield store
        finally:
            self._release(store)

    def _serve(self, new: OpenStore | None) -> None:
        with self._lock:
            old, self._current = self._current, new
            if new:
                self._users[new] += 1
        self._release(old)

    def _has_model(self) -> bool:
        if not Store.exists(self._path):
            Store.check_creatable(self._path)  # or it would never become a store
            self._unready, self._commits = EMPTY, -1
        elif (commits := Log(self._path).last_number()) != self._commits:
            if (status := store_status(Store(self._path))).models:
                return True
            self._unready, self._commits = status, commits
        return False

    @as_shotseek_errors()
    def look(self) -> bool:
        """Take up the store's latest generation, if that is new and can be searched."""
        is_new = not self._current.is_latest() if self._current else self._has_model()
        self._hindrance = LOADING if is_new else None
        if is_new:
            self._serve(self._ready())
        return is_new

    def _follow(self, stop: threading.Event) -> None:
        while not stop.wait(LOOK_SECONDS):
            self.activity()  # a later run puts an end to our own failure, seen by a page or not
            try:
                if self.look():
                    log.info("Now serving generation %d.", self.generation)
            except Exception as error:  # whatever it is, the next generation may be sound
                self._hindrance = Advice(str(error))
                number = self.generation
                so = f"Still serving generation {number}" if number else "Nothing can be searched"
                log.warning("%s: %s", so, error, exc_info=not isinstance(error, ShotseekError))
                stop.wait(RETRY_SECONDS)

    @contextmanager
    def following(self) -> Iterator[None]:
        follower = threading.Thread(target=self._follow, args=[stop := threading.Event()])
        follower.start()
        try:
            yield
        finally:
            stop.set()
            follower.join()
            self._serve(None)
