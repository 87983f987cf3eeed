"""Names match however their accents are stored: macOS writes é as two characters, others as one."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import PurePosixPath

from shotseek.operating_system import is_address
from shotseek.pipeline.common.paths import absolute, composed
from shotseek.pipeline.store.origin import PREFIX_END, SourceRecord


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


def under_source(given: str, sources: Sequence[SourceRecord]) -> Iterator[PurePosixPath]:
    """What a user's path may mean in the store: itself, or else as the shell would take it.

    The first source's own folder comes as an empty path.
    """
    yield PurePosixPath(given)
    full = PurePosixPath(given if is_address(given) else absolute(given))
    for source in sources:
        if PurePosixPath(composed(str(full))).is_relative_to(composed(source.root)):
            yield PurePosixPath(source.prefix, *full.parts[len(PurePosixPath(source.root).parts) :])
        name, _, rest = f"{given}/".partition(PREFIX_END)
        if source.name in (name, given):
            yield PurePosixPath(source.prefix, rest)
