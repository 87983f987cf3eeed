"""Collections as their users see them. The field names are the keys of `collection --json`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from shotseek.pipeline.common.results import Hit, Part

Order = Literal["video", "recorded", "score", "added"]


@dataclass(frozen=True)
class CollectionItem:
    """A stretch of footage in a collection.

    Attributes:
        id: It stays the same when the item is moved or trimmed.
        hit: Its footage, from the in point to the out point, under the names that this has now.
        picked: The times that it was added with. None for an imported shot with no video.
        note: What a user wrote about it.
        query: The query that found it.
        gone: Whether the store no longer has its footage. `hit` then has the names it last had.
        reason: Why it is gone, or else why its video cannot be read. None if all is well.
    """

    id: str
    hit: Hit
    picked: Part | None
    note: str
    query: str
    gone: bool
    reason: str | None


@dataclass(frozen=True)
class CollectionContents:
    """What a collection held when it was read. It is a sequence of its items too.

    Attributes:
        id: It stays the same when the collection is renamed, and may stand wherever its name does.
        name: The collection's name.
        revision: It rises with each change.
        items: In order.
        undo: The change that the reader's `undo` would take back, in words, or None.
    """

    id: str
    name: str
    revision: int
    items: list[CollectionItem]
    undo: str | None

    def __iter__(self) -> Iterator[CollectionItem]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, number: int) -> CollectionItem:
        return self.items[number]


@dataclass(frozen=True)
class CollectionInfo:
    """A collection, without its items.

    Attributes:
        id: It stays the same when the collection is renamed.
        name: The collection's name.
        revision: It rises with each change.
        items: How many it has.
        seconds: How long they last together.
    """

    id: str
    name: str
    revision: int
    items: int
    seconds: float


@dataclass(frozen=True)
class Collections:
    """A store's collections. It is a sequence of them too.

    Attributes:
        collections: The oldest first.
        read_only: Why they cannot be changed, or None if they can.
        damaged: A sentence about each file that should hold a collection but cannot be read.
    """

    collections: list[CollectionInfo]
    read_only: str | None
    damaged: list[str]

    def __iter__(self) -> Iterator[CollectionInfo]:
        return iter(self.collections)

    def __len__(self) -> int:
        return len(self.collections)

    def __getitem__(self, number: int) -> CollectionInfo:
        return self.collections[number]


@dataclass(frozen=True)
class CollectionChange:
    """What a change to a collection did. It is on disk by then.

    Attributes:
        collection: The collection after the change.
        items: The ids of the items that it was about. After `add`, one for each shot, in order.
        summary: A sentence for the user.
    """

    collection: CollectionInfo
    items: list[str]
    summary: str
