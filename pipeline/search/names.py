"""Names match however their accents are stored: macOS writes é as two characters, others as one."""

import unicodedata
from collections.abc import Mapping
from functools import cached_property


def composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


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
