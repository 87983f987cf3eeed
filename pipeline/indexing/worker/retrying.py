"""Go on with many videos when the worker is lost, at the cost of only the video that did it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from shotseek.extractors.errors import DecodeError
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.indexing.worker.supervisor import Result, WorkerLost, call

# The first loss may be bad luck, such as a kill from outside.
STRIKES = 2


def until_done(
    paths: Sequence[Path], attempt: Callable[[Sequence[Path], bool], None]
) -> dict[Path, WorkerLost]:
    """Returns the last loss of each video that was given up. Unexplained losses are raised.

    `attempt(paths, on_trial)` must skip what an earlier attempt finished. `on_trial` says that
    the one path is under suspicion, so any other cause should be ruled out before it is read.
    """
    given_up: dict[Path, WorkerLost] = {}
    strikes: Counter[Path | None] = Counter()  # None counts the losses that no video explains
    suspects: list[Path] = []
    rest = list(paths)
    while suspects or rest:
        try:
            attempt(suspects[:1] or rest, bool(suspects))
        except WorkerLost as lost:
            if len(lost.suspects) <= 1:
                cause = lost.suspects[0] if lost.suspects else None
                strikes[cause] += 1
                if strikes[cause] == STRIKES:
                    if cause is None:
                        raise
                    given_up[cause] = lost
            log.warning("%s Starting it again.", lost)
            known = dict.fromkeys([*suspects, *lost.suspects])
            suspects = [path for path in known if path not in given_up]
            rest = [path for path in rest if path not in known]
        else:
            del strikes[None]
            if not suspects:
                break
            del suspects[0]
    return given_up


def try_each(
    function: Callable[..., Result],
    arguments: Mapping[Path, tuple],
    advance: Callable[[], None] = lambda: None,
) -> dict[Path, Result]:
    """Call it in the worker for each video, leaving out any that fails, hangs or crashes."""
    results: dict[Path, Result] = {}

    def hear(result: dict[Path, Result]) -> None:
        results.update(result)
        advance()

    def attempt(paths: Sequence[Path], on_trial: bool) -> None:
        if not on_trial:  # a result that we can do without is not worth a second hang
            left = {path: arguments[path] for path in paths if path not in results}
            call(_each, function, left, hear=hear)

    until_done(list(arguments), attempt)
    return results


def _each(
    function: Callable[..., Result],
    arguments: Mapping[Path, tuple],
    tell: Callable[[dict[Path, Result]], None],
) -> None:
    for path, its_arguments in arguments.items():
        with suppress(DecodeError):
            tell({path: function(*its_arguments)})
