"""What a search returns. The field names are the keys of `search --json`."""

from collections.abc import Iterator
from dataclasses import dataclass


def clock(seconds: float) -> str:
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}:{minutes:02}" if hours else str(minutes)) + f":{hundredths / 100:05.2f}"


@dataclass(frozen=True)
class ConceptScore:
    """One of the query's concepts, in one shot."""

    model: str
    concept: str
    score: float  # its probability, or 0 if that is 0.5 or less
    negated: bool  # it came after NOT


@dataclass(frozen=True)
class Part:
    """The stretch of a long shot that matched best, in seconds of the video."""

    start: float
    end: float


@dataclass(frozen=True)
class Hit:
    shot: str
    video: str
    start: float | None  # seconds from the first frame; None for an imported shot with no video
    end: float | None
    score: float  # comparable within one query; 0 to 1 unless NOT takes it lower
    path: str | None
    title: str | None
    concepts: tuple[ConceptScore, ...] = ()
    then: "Hit | None" = None  # the later shot, in a search for one thing and then another
    key: str | None = None  # of the video's content: with the times, it names the footage for good
    part: Part | None = None  # where a long shot matched best

    @property
    def span(self) -> str:
        """As people read it."""
        if self.start is None or self.end is None:
            return ""
        return f"{clock(self.start)}-{clock(self.end)}"

    @property
    def reference(self) -> str:
        """Stands wherever a shot's id does, and goes on meaning this footage when ids change."""
        if self.start is None or self.end is None:
            return self.shot
        return f"{self.shot}@{self.key or ''}:{self.start:.3f}-{self.end:.3f}"


@dataclass(frozen=True)
class Export:
    format: str
    shots: int
    files: list[str]


@dataclass(frozen=True)
class VideoInfo:
    id: str
    path: str | None
    title: str | None
    shots: int


@dataclass(frozen=True)
class ModelInfo:
    name: str
    recipe: str
    mode: str  # its default, like theta
    theta: float
    concepts: int
    default: bool  # it is used when a search names no model
    pictures: bool  # it can search by picture


@dataclass(frozen=True)
class ModelUse:
    """How one model read the query."""

    name: str
    mode: str
    theta: float
    concepts: list[str]
    fell_back: bool  # its concepts could not rank a sentence, so its embedding alone did
    weight: float  # its share of the score
    unknown_words: list[str]  # the query's words that its concept bank lacks
    understood: bool  # False if a sentence had no word that it was trained on


@dataclass(frozen=True)
class Results:
    query: str
    generation: int
    models: list[ModelUse]
    hits: list[Hit]  # best first
    unknown_words: list[str]  # the query's words that no model's concept bank has
    rewritten: str | None = None  # as searched, if concepts were added, dropped or negated

    @property
    def notes(self) -> list[str]:
        fell_back = [
            f"{'Part of the' if model.concepts else 'The'} query names no concept of {model.name}"
            f"{' that a shot has' if model.concepts else ''}, "
            "so its embedding alone ranks the shots."
            for model in self.models
            if model.fell_back
        ]
        lost = [
            f"{model.name} was trained on no word of a sentence in the query, so "
            + ("the other models score it." if self._any_understood else "the order says little.")
            for model in self.models
            if not model.understood
        ]
        return fell_back + lost

    @property
    def _any_understood(self) -> bool:
        return any(model.understood for model in self.models)

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)

    def __getitem__(self, rank: int) -> Hit:
        return self.hits[rank]


@dataclass(frozen=True)
class Concept:
    name: str
    count: int | None  # of the captions that hold it; None for a concept that was only listed
    model: str | None  # None, like `shots`, for a bank that was read straight from captions
    shots: int | None  # in which its probability is above 0.5
    best: list[Hit]


@dataclass(frozen=True)
class Concepts:
    concepts: list[Concept]  # by model, in each bank's order

    def __iter__(self) -> Iterator[Concept]:
        return iter(self.concepts)

    def __len__(self) -> int:
        return len(self.concepts)

    def __getitem__(self, number: int) -> Concept:
        return self.concepts[number]
