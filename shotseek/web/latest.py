"""Keep a store's latest generation open and ready to search."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from pipeline.errors import NotFoundError, ShotseekError
from pipeline.progress import log
from shotseek.opened import OpenStore
from shotseek.web import kept

LOOK_SECONDS = 1.0
RETRY_SECONDS = 30.0  # a try may load a model


class Latest:
    """A new generation is loaded aside, so no request waits for it, and each sees only one."""

    def __init__(self, open_store: Callable[[], OpenStore]) -> None:
        self._open_store = open_store
        self._current = self._ready()
        self._lock = threading.Lock()
        self._users = Counter([self._current])  # being the current one counts as a use

    def _ready(self) -> OpenStore:
        store = self._open_store()
        try:
            for hit in store.search("a person", k=1):  # loads the models, or says why there is none
                store.neighbours(hit.shot)
                with suppress(NotFoundError):
                    store.thumbnail(hit.shot)
            kept.status(store)  # now, since later it would be a newer generation's, or an error
        except BaseException:
            store.close()
            raise
        return store

    def _release(self, store: OpenStore) -> None:
        with self._lock:
            self._users[store] -= 1
            if not self._users[store]:
                del self._users[store]
                store.close()

    @contextmanager
    def using(self) -> Iterator[OpenStore]:
        with self._lock:
            store = self._current
            self._users[store] += 1
        try:
            yield store
        finally:
            self._release(store)

    def _take_up(self) -> None:
        new = self._ready()
        with self._lock:
            old, self._current = self._current, new
            self._users[new] += 1
        self._release(old)
        log.info("Now serving generation %d.", new.generation)

    def _follow(self, stop: threading.Event) -> None:
        while not stop.wait(LOOK_SECONDS):
            try:
                if not self._current.is_latest():
                    self._take_up()
            except Exception as error:  # whatever it is, the next generation may be sound
                unexpected = not isinstance(error, ShotseekError)
                number = self._current.generation
                log.warning("Still serving generation %d: %s", number, error, exc_info=unexpected)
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
            self._release(self._current)
