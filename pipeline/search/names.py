"""Names match however their accents are stored: macOS writes é as two characters, others as one."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import PurePosixPath

from shotseek.pipeline.common.paths import absolute
from shotseek.pipeline.store.names import composed


class Names:
    """A number for each name. Of two names that look alike, the one spelled as asked is meant."""

    def __init__(self, numbers: Mapping[str, int]) -> None:
        self._numbers = numbers

    @cached_property
    def _accented(self) -> dict[str, int]:
        return {composed(name): at for name, at in self._numbers.items() if not name.isascii()}

    def get(self, name: str) -> int | None:
        number = self._numbers.get(name)
        return self._accented.get(composed(name)) if number is None else number


def under_source(given: str, source: str | None) -> Iterator[PurePosixPath]:
    """What a user's path may mean: from the source down, or else as the shell would take it."""
    yield PurePosixPath(given)
    full = PurePosixPath(absolute(given))
    if source and PurePosixPath(composed(str(full))).is_relative_to(composed(source)):
        yield PurePosixPath(*full.parts[len(PurePosixPath(source).parts) :])
