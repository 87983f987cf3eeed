"""Where a generation's videos lie.

A video's path in the store is its path under its source, after that source's prefix. The first
source has none, so adding another changes no id.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from shotseek.pipeline.common.reports import Problem

PREFIX_END = ":/"  # a colon is in no name that Windows or macOS allows


class Landmark(NamedTuple):
    """One of the few videos by which a source is known again, since nothing is written on it."""

    path: str  # under the source
    key: str
    size: int
    sample: str  # a hash of some bytes from its middle


@dataclass(frozen=True)
class SourceRecord:
    name: str
    place: str  # a folder, a file or an address
    prefix: str = ""
    root: str = ""  # the place, or the folder of a single file
    # As they were last published. They are no reason to publish again.
    videos: int = field(default=0, compare=False)
    mark: str | None = field(default=None, compare=False)  # see `folder_mark`
    landmarks: tuple[Landmark, ...] = field(default=(), compare=False)

    @classmethod
    def only(cls, place: str, videos: int = 0) -> "SourceRecord":
        return cls(PurePosixPath(place).name, place, "", place, videos)

    def file(self, path: str) -> str:
        return f"{self.root}/{path.removeprefix(self.prefix)}"


def prefix_of(path: str, sources: Sequence[SourceRecord]) -> str:
    prefix = "".join(path.partition(PREFIX_END)[:2])
    return prefix if any(each.prefix == prefix for each in sources) else ""


@dataclass(frozen=True)
class Origin:
    source: str | None  # the root of the first source
    failed: list[Problem]
    damaged: list[Problem]
    sources: list[SourceRecord] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.source is not None and not self.sources:
            self.sources.append(SourceRecord.only(self.source))

    @classmethod
    def of(cls, saved: dict[str, Any], videos: int) -> "Origin":
        failed, damaged = ([Problem(**each) for each in saved[k]] for k in ("failed", "damaged"))
        sources = [
            SourceRecord(**each | {"landmarks": tuple(map(Landmark._make, each["landmarks"]))})
            for each in saved.get("sources", ())
        ]
        if saved["source"] and not sources:  # format 1
            sources = [SourceRecord.only(saved["source"], videos)]
        return cls(saved["source"], failed, damaged, sources)

    def source_of(self, path: str) -> SourceRecord:
        prefix = prefix_of(path, self.sources)
        return next(each for each in self.sources if each.prefix == prefix)

    def file(self, path: str) -> str:
        """The whole path or address of the video that has this path in the store."""
        return self.source_of(path).file(path)
