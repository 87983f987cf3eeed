"""What a collection's file holds."""

import re
import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from shotseek.pipeline.collecting.results import CollectionInfo
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.paths import composed
from shotseek.pipeline.common.results import Part

MOST_ITEMS = 10_000
MOST_NAME_LETTERS = 200
MOST_TEXT_LETTERS = 10_000  # of a note or a query
ID = re.compile("[0-9a-f]{16}")

Kind = Literal["add", "remove", "reorder", "edit", "rename"]


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


@dataclass(frozen=True)
class Item:
    """With a key, the names are only labels, for when the footage is gone."""

    shot: str
    video: str
    key: str | None
    start: float | None
    end: float | None
    picked: Part | None  # with no key, the shot's own times, which tell that it is still the same
    title: str | None = None
    score: float = 0.0
    part: Part | None = None
    note: str = ""
    query: str = ""
    # It begins with a letter, so that it is never taken for a position.
    id: str = field(default_factory=lambda: f"i{secrets.token_hex(5)}")
    added: str = field(default_factory=_now)

    @property
    def footage(self) -> tuple[str, float | None, float | None]:
        return self.key or self.shot, self.start, self.end


@dataclass(frozen=True)
class Step:
    """A change, with what it takes to undo it."""

    kind: Kind
    by: str | None  # None once it is undone: it then only tells which items were moved
    words: str
    ids: list[str] = field(default_factory=list)  # of the items that it was about
    order: list[str] = field(default_factory=list)  # of all items, before it
    before: list[Item] = field(default_factory=list)
    after: list[Item] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # the old one and the new one


@dataclass
class Record:
    name: str
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    made: str = field(default_factory=_now)
    revision: int = 0
    items: list[Item] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)

    @property
    def order(self) -> list[str]:
        return [item.id for item in self.items]

    def info(self) -> CollectionInfo:
        seconds = sum((item.end or 0) - (item.start or 0) for item in self.items)
        return CollectionInfo(self.id, self.name, self.revision, len(self.items), round(seconds, 3))


def as_text(text: str, what: str, most: int = MOST_TEXT_LETTERS) -> str:
    """An argument of a command may hold bytes that are not text."""
    if len(text) > most:
        raise InputError(f"A {what} has {most:,} characters at most, not {len(text):,}.")
    return text.encode(errors="replace").decode().strip()


def as_name(text: str) -> str:
    name = " ".join(composed(as_text(text, "collection's name", MOST_NAME_LETTERS)).split())
    if not name:
        raise InputError("A collection needs a name.")
    if ID.fullmatch(name):
        raise InputError(f"{name} looks like a collection's id: choose another name.")
    return name


def is_same_name(one: str, other: str) -> bool:
    return composed(one).casefold().split() == composed(other).casefold().split()
