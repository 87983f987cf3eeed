"""The patterns of `--exclude`. They are matched against `NAME:/path`, with the source's name."""

import os
import re
from collections.abc import Sequence

from shotseek.operating_system import is_address
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.paths import absolute, composed
from shotseek.pipeline.store.origin import PREFIX_END, SourceRecord

MOST_STARS = 8  # in one pattern, since each may multiply the time that a match takes
_PIECE = re.compile(r"\*\*/|\*+|\?|\[[!^]?[^][/]+\]|.", re.S)
_WILDCARDS = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}


def _translated(piece: str) -> str:
    if piece[0] == "[" and len(piece) > 1:  # or it is meant as it stands, as in "[draft]"
        is_negated = piece[1] in "!^"
        members = re.escape(piece[1 + is_negated : -1]).replace(r"\-", "-")
        with_class = f"(?!/)[{'^' * is_negated}{members}]|{re.escape(piece)}"
        try:
            return re.compile(f"(?:{with_class})").pattern
        except re.error:
            return re.escape(piece)
    return _WILDCARDS.get(piece) or (".*" if piece[0] == "*" else re.escape(piece))


def _compiled(pattern: str) -> re.Pattern[str]:
    """A folder is matched with a slash after its name."""
    pieces = _PIECE.findall(composed(pattern).strip("/"))
    if sum(piece[0] == "*" for piece in pieces) > MOST_STARS:
        raise InputError(f"The pattern {pattern!r} has over {MOST_STARS} wildcards.")
    if pattern.startswith("/"):
        start = "[^/]*/"
    elif PREFIX_END in pattern or pattern.startswith("*/"):  # whose * may be the source itself
        start = "(?:.*/)?"
    else:
        start = ".*/"
    end = "/" if pattern.endswith("/") else "/?"
    return re.compile(start + "".join(map(_translated, pieces)) + end, re.I | re.S)


class Exclusions:
    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self.patterns = list(patterns)
        self._compiled = {pattern: _compiled(pattern) for pattern in patterns}

    def reason(self, source: SourceRecord, path: str, is_folder: bool) -> str | None:
        """`path` is under the source."""
        if not self._compiled:
            return None
        name = composed(f"{source.name}{PREFIX_END}{path}{'/' * is_folder}")
        found = (pattern for pattern, each in self._compiled.items() if each.fullmatch(name))
        return next((f"is excluded by {pattern}" for pattern in found), None)


def remembered_form(pattern: str, sources: Sequence[SourceRecord]) -> str:
    """A path into a source, as a shell completes it, goes by the source's name: that may move."""
    whole = pattern if is_address(pattern) else str(absolute(pattern))
    is_relative = not (is_address(pattern) or pattern.startswith(("/", "~", "./", "../")))
    for source in sources:
        inside = f"{source.place}/"
        is_bare = is_relative and f"{os.getcwd()}/".startswith(inside)  # then it means any depth
        if whole.startswith(inside) and not is_bare:
            end = "/" * pattern.endswith("/")
            return f"{source.name}{PREFIX_END}{whole.removeprefix(inside).rstrip('/')}{end}"
    return pattern.removeprefix(".") if pattern.startswith("./") else pattern
