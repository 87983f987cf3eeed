"""The work of a run, which grows as files are hashed and shrinks as workers take batches of it."""

import threading
import time
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from shotseek.pipeline.indexing.stages.plan import Needs, batch_of, least_seconds, split, videos_of
from shotseek.pipeline.indexing.work import Batch
from shotseek.pipeline.indexing.worker.extracting import BatchReport

Advance = Callable[[float], None]  # hears of each further second of video decoded

SETTLING_SECONDS = 5  # before that, the rate says little


class Amount(NamedTuple):
    videos: int = 0
    seconds: float = 0.0

    def plus(self, videos: int, seconds: float) -> "Amount":
        return Amount(self.videos + videos, self.seconds + seconds)


class Backlog:
    """Any thread may use it. `hear` is told of each step, and `record` of each batch's report."""

    def __init__(self, hear: Advance, record: Callable[[BatchReport], None]) -> None:
        self.called_off = threading.Event()
        self.done = Amount()
        self._hear, self.record = hear, record
        self._changed = threading.Condition()
        self._needs: Needs = {}
        self._planned, self._later = Amount(), Amount()
        self._in_hand, self._is_closed = 0, False
        self._began: float | None = None

    @property
    def total(self) -> Amount:
        """A guess, until it is closed."""
        return self._planned.plus(*self._later)

    @property
    def is_guess(self) -> bool:
        return self._later.videos > 0

    def seconds_left(self) -> float | None:
        spent = time.monotonic() - self._began if self._began else 0
        if spent < SETTLING_SECONDS or not self.done.seconds:
            return None
        return max(0.0, spent * (self.total.seconds / self.done.seconds - 1))

    def add(self, needs: Needs, later: Amount) -> None:
        """`later` is a guess at what is still to be added."""
        with self._changed:
            for columns, work in needs.items():
                if work:
                    self._needs.setdefault(columns, []).extend(work)
                    self._planned = self._planned.plus(len(work), sum(w.seconds for w in work))
            self._later = later
            self._changed.notify_all()

    def close(self) -> None:
        """Nothing more will be added."""
        with self._changed:
            self._is_closed, self._later = True, Amount()
            self._changed.notify_all()

    def call_off(self) -> None:
        with self._changed:
            self.called_off.set()
            self._changed.notify_all()

    def wait_for_work(self, timeout: float | None = None) -> bool:
        """False if there is none to take by then, or none will come."""
        with self._changed:
            self._changed.wait_for(
                lambda: self._needs or self._is_closed or self.called_off.is_set(), timeout
            )
            return bool(self._needs) and not self.called_off.is_set()

    def wait_until_empty(self, timeout: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._needs or self.called_off.is_set(), timeout)

    def is_over(self) -> bool:
        with self._changed:
            is_done = self._is_closed and not self._needs and not self._in_hand
            return is_done or self.called_off.is_set()

    def some_paths(self, most: int = 32) -> list[Path]:
        with self._changed:
            return [video.path for video in videos_of(self._needs)[:most]]

    def take(self, on_gpu: bool, workers: int) -> "Share | None":
        """The next batch, if there is one now."""
        with self._changed:
            if not self._needs:
                return None
            columns, work = next(iter(self._needs.items()))
            least = least_seconds(on_gpu)
            if workers > 1:  # so that a small job is shared too
                least = min(least, self.total.seconds / workers) or least
            part = next(split(work, least, self._later.seconds))
            del work[: len(part)]
            if not work:
                del self._needs[columns]
            self._in_hand += 1
            self._began = self._began or time.monotonic()
            self._changed.notify_all()
        return Share(self, batch_of(columns, part))

    def advance(self, videos: int, seconds: float, batches: int = 0) -> None:
        with self._changed:
            self.done = self.done.plus(videos, seconds)
            self._in_hand -= batches
        self._hear(seconds)


class Share:
    """A batch that a worker has in hand."""

    def __init__(self, backlog: Backlog, batch: Batch) -> None:
        self.batch = batch
        self._backlog, self._done = backlog, Amount()
        self._ends = list(accumulate(work.seconds for work in batch.work))

    def advance(self, seconds: float) -> None:
        """Videos are counted as if they were decoded one after the other."""
        videos = bisect_right(self._ends, self._done.seconds + seconds + 1e-6) - self._done.videos
        self._done = self._done.plus(videos, seconds)
        self._backlog.advance(videos, seconds)

    def finish(self, report: BatchReport) -> None:
        self._backlog.record(report)
        videos, seconds = len(self._ends) - self._done.videos, self._ends[-1] - self._done.seconds
        self._backlog.advance(videos, max(seconds, 0.0), batches=1)
