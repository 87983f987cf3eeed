"""What a search returns. The field names are the keys of `search --json`."""

from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Hit:
    shot: str
    video: str
    start: float | None  # seconds from the first frame; None for an imported shot with no video
    end: float | None
    score: float  # 0 to 1, comparable within one query
    path: str | None
    title: str | None


@dataclass(frozen=True)
class ModelUse:
    """How one model read the query."""

    name: str
    mode: str
    theta: float
    concepts: list[str]
    fell_back: bool  # the query named none of its concepts, so its embedding alone was used


@dataclass(frozen=True)
class Results:
    query: str
    generation: int
    models: list[ModelUse]
    hits: list[Hit]  # best first

    @property
    def notes(self) -> list[str]:
        return [
            f"The query names no concept of {model.name}, so its embedding alone ranks the shots."
            for model in self.models
            if model.fell_back
        ]

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)

    def __getitem__(self, rank: int) -> Hit:
        return self.hits[rank]
