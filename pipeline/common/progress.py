"""Progress with a rate and the time left: a bar on a terminal, a line now and then in a log."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tqdm.write(self.format(record), file=sys.stderr)  # above a bar, not through it


log = logging.getLogger("shotseek")
_handler = _ToStandardError()


@contextmanager
def logging_to_standard_error() -> Iterator[None]:
    """For a process that is shotseek's own. In any other, logging is the caller's to set up."""
    handlers, level, propagate = log.handlers, log.level, log.propagate
    log.handlers = list(dict.fromkeys([*handlers, _handler]))
    log.setLevel(level or logging.INFO)
    log.propagate = False  # Prefect gives the root logger a handler, which would repeat each line
    try:
        yield
    finally:
        log.handlers, log.propagate = handlers, propagate
        log.setLevel(level)


SECONDS_BETWEEN_LINES = 20
LAYOUT = (
    "{desc}: {percentage:3.0f}%{bar} {n:,.0f}/{total:,.0f}{unit}, "
    "{rate_noinv_fmt}, {remaining} left"
)


class Progress:
    def __init__(self, title: str, total: float, unit: str) -> None:
        self._title, self._total, self._unit = title, max(total, 1), f" {unit}"
        self._done = 0.0
        self._started = self._logged = time.monotonic()
        self._lock = threading.Lock()
        self._bar = tqdm(
            desc=title,
            total=self._total,
            unit=self._unit,
            bar_format=LAYOUT.replace("{bar}", "|{bar}|"),
            disable=not sys.stderr.isatty(),
            delay=1,
            leave=False,
            smoothing=0,
        )

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *exception: object) -> None:
        self._bar.close()

    def expect(self, total: float) -> None:
        """For work whose size becomes clear as it goes."""
        with self._lock:
            self._total = self._bar.total = max(total, self._done, 1)

    def advance(self, amount: float = 1) -> None:
        with self._lock:
            amount = min(amount, self._total - self._done)
            self._done += amount
            self._bar.update(amount)
            now = time.monotonic()
            if self._bar.disable and now - self._logged >= SECONDS_BETWEEN_LINES:
                self._logged = now
                line = tqdm.format_meter(
                    self._done,
                    self._total,
                    now - self._started,
                    prefix=self._title,
                    unit=self._unit,
                    bar_format=LAYOUT.replace("{bar}", ""),
                )
                log.info("%s", line)
