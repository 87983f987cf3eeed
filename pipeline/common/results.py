"""What a search returns. The field names are the keys of `search --json`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, get_args

MatchKind = Literal["said", "written", "name"]
MATCH_KINDS: tuple[MatchKind, ...] = get_args(MatchKind)  # an index stores their places
WEAK_BELOW = 0.5  # a confidence


def clock(seconds: float) -> str:
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}:{minutes:02}" if hours else str(minutes)) + f":{hundredths / 100:05.2f}"


@dataclass(frozen=True)
class ConceptScore:
    """How strongly one shot shows one of the query's concepts.

    Attributes:
        model: The model that scored it.
        concept: The concept's name.
        score: Its probability, or 0 if that is 0.5 or less.
        negated: Whether it came after NOT in the query.
    """

    model: str
    concept: str
    score: float
    negated: bool


@dataclass(frozen=True)
class Part:
    """The stretch of a long shot that matched best.

    Attributes:
        start: In seconds from the video's first frame.
        end: Likewise.
    """

    start: float
    end: float


@dataclass(frozen=True)
class Match:
    """Words of a shot that a search found.

    Attributes:
        kind: `said` in its subtitles or speech, `written` on screen, or the `name` of its video.
        text: The words, with a few around them.
        start: When they start, in seconds from the video's first frame. None for a name.
        end: When they end.
        marked: The parts of `text` that matched.
    """

    kind: MatchKind
    text: str
    start: float | None
    end: float | None
    marked: tuple[str, ...] = ()


@dataclass(frozen=True)
class Hit:
    """A shot, as a search or a look-up returns it.

    Attributes:
        shot: Its id, such as `home_2`.
        video: Its video's id.
        start: In seconds from the video's first frame. None for an imported shot with no video.
        end: Likewise.
        score: From 0 to 1, unless NOT takes it lower. It compares only within one query.
        path: Where the video lay when it was indexed.
        title: The video's title, if its collection gives one.
        concepts: How strongly it shows each of the query's concepts.
        then: The later shot, in a search for one thing and then another.
        key: A hash of the video's content. With the times, it names the footage for good.
        part: Where a long shot matched best.
        matches: The query's words that were found in it, the best first.
        recorded: When its video was recorded, by the camera's own clock, in ISO 8601.
        camera: The maker and model of that camera.
        place: The town, region and country that are nearest to where it was recorded.
        verdict: From 0 to 1, how well a second look found it to fit. None if it had none.
        confidence: From 0 to 1, how likely it is to show what was asked for. It compares across
            queries, and under 0.5 the hit is weak. None where it cannot be told.
        cosine: Between its embedding and the query's, or the nearest example's, with no scaling.
        copies: With `distinct`, the ids of the lower hits that were folded into this one.
    """

    shot: str
    video: str
    start: float | None
    end: float | None
    score: float
    path: str | None
    title: str | None
    concepts: tuple[ConceptScore, ...] = ()
    then: "Hit | None" = None
    key: str | None = None
    part: Part | None = None
    matches: tuple[Match, ...] = ()
    recorded: str | None = None
    camera: str | None = None
    place: str | None = None
    verdict: float | None = field(default=None, kw_only=True)
    confidence: float | None = field(default=None, kw_only=True)
    cosine: float | None = field(default=None, kw_only=True)
    copies: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def is_weak(self) -> bool:
        """Whether it, or its later shot, is more likely wrong than right."""
        is_weak = self.confidence is not None and self.confidence < WEAK_BELOW
        return is_weak or bool(self.then and self.then.is_weak)

    @property
    def span(self) -> str:
        """Its times as people read them, such as `0:02.00-0:04.50`."""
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
    """What an export wrote.

    Attributes:
        format: The format's name.
        shots: How many shots it holds.
        files: The path of its file, or those of its clips.
        sources: The path of the table that says where each clip came from.
        notes: Sentences on what the user should know of the result, such as an EDL's rate.
    """

    format: str
    shots: int
    files: list[str]
    sources: str | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class VideoInfo:
    """A video of a store.

    Attributes:
        id: Its id, which is its path under the source, as a rule less the extension.
        path: Where it lay when it was indexed. None if only its features were imported.
        title: Its title, if its collection gives one.
        shots: How many shots it has.
        recorded: When it was recorded, as for a `Hit`. Like those below, None if it is not known.
        camera: The maker and model of its camera.
        place: The town, region and country that are nearest to where it was recorded.
        width: In pixels, as it is shown.
        height: Likewise.
        rate: Its frames a second.
        timecode: That of its first frame.
        seconds: When its last shot ends.
    """

    id: str
    path: str | None
    title: str | None
    shots: int
    recorded: str | None = None
    camera: str | None = None
    place: str | None = None
    width: int | None = None
    height: int | None = None
    rate: float | None = None
    timecode: str | None = None
    seconds: float | None = None


@dataclass(frozen=True)
class Line:
    """A line of subtitles or of speech, or a piece of text for as long as it is on screen.

    Attributes:
        start: In seconds from the video's first frame.
        end: Likewise.
        text: Its words, with no markup.
    """

    start: float
    end: float
    text: str


@dataclass(frozen=True)
class TranscriptTrack:
    """A video's words from one source.

    Attributes:
        kind: `said` or `written`.
        source: The name of a subtitle file, `track 1` and so on, `speech` or `screen`.
        language: Its code, such as `en`, if that is known.
        lines: In time order.
    """

    kind: MatchKind
    source: str
    language: str | None
    lines: list[Line]


@dataclass(frozen=True)
class Transcript:
    """All the words that a store has of a video.

    Attributes:
        video: Its id.
        tracks: Those of subtitles or else of speech, and then that of the text on screen.
    """

    video: str
    tracks: list[TranscriptTrack]


@dataclass(frozen=True)
class ModelInfo:
    """A model that a store can search with.

    Attributes:
        name: The name of its folder, or `zero-shot`.
        recipe: How it was trained.
        mode: The mode in which it searches by default.
        theta: Its default share of the concept score in the mode fusion.
        concepts: How many concepts it knows.
        default: Whether it is used when a search names no model.
        pictures: Whether it can search by picture.
    """

    name: str
    recipe: str
    mode: str
    theta: float
    concepts: int
    default: bool
    pictures: bool


@dataclass(frozen=True)
class ModelUse:
    """How one model read the query.

    Attributes:
        name: The model's name.
        mode: The mode in which it searched.
        theta: The share that the concept score had.
        concepts: The concepts that it found in the query.
        fell_back: Whether its concepts could not rank a sentence, so that its embedding alone did.
        weight: Its share of the score.
        unknown_words: The query's words that are not among its concepts.
        understood: False if a sentence had no word that it was trained on.
    """

    name: str
    mode: str
    theta: float
    concepts: list[str]
    fell_back: bool
    weight: float
    unknown_words: list[str]
    understood: bool


@dataclass(frozen=True)
class SecondLook:
    """What came of a search's `rerank`.

    Attributes:
        model: The name of the model that was asked.
        depth: How many of the best shots it was to judge.
        judged: How many it did. With 0, the hits are in their first order.
        problem: A sentence that says why it judged none, if it was slow or failed.
    """

    model: str
    depth: int
    judged: int
    problem: str | None


@dataclass(frozen=True)
class Results:
    """What a search found. It is a sequence of its hits too.

    Attributes:
        query: As it was given.
        generation: The number of the store's generation that was searched.
        models: How each model read the query.
        hits: The best first.
        unknown_words: The query's words that are among no model's concepts.
        rewritten: The query as it was searched, if concepts were added, dropped or negated.
        ignored_words: The query's words that made no difference, since nothing could use them.
        shots_by_video: With `per_video`, for each video among the hits, how many of its shots the
            search would list without it.
        rerank: What came of the second look, if one was asked for.
        nothing_matches: Whether no shot fits well, so that any hits are only the least bad.
        saved_concepts: The names of the saved concepts that the query held.
    """

    query: str
    generation: int
    models: list[ModelUse]
    hits: list[Hit]
    unknown_words: list[str]
    rewritten: str | None = None
    ignored_words: list[str] = field(default_factory=list, kw_only=True)
    shots_by_video: dict[str, int] = field(default_factory=dict, kw_only=True)
    rerank: SecondLook | None = field(default=None, kw_only=True)
    nothing_matches: bool = field(default=False, kw_only=True)
    saved_concepts: list[str] = field(default_factory=list, kw_only=True)

    @property
    def notes(self) -> list[str]:
        """Sentences that tell the user where a model could not do as was asked."""
        fell_back = [
            f"{'Part of the' if model.concepts else 'The'} query names no concept of {model.name}"
            f"{' that a shot has' if model.concepts else ''}, "
            "so the pictures were compared with the sentence as a whole."
            for model in self.models
            if model.fell_back
        ]
        lost = [
            f"{model.name} was trained on no word of a sentence in the query, so "
            + ("the other models score it." if self._any_understood else "the order says little.")
            for model in self.models
            if not model.understood
        ]
        unjudged = [self.rerank.problem] if self.rerank and self.rerank.problem else []
        return fell_back + lost + unjudged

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
    """A word or phrase for which a model scores every shot.

    Attributes:
        name: The word or phrase.
        count: How many captions hold it. None for a concept that came from a list.
        model: The model's name. None for a bank that was read straight from captions.
        shots: In how many shots its probability is above 0.5. None with no model.
        best: The shots that show it most strongly.
        shots_by_any_model: In how many shots any of the listed models found it.
    """

    name: str
    count: int | None
    model: str | None
    shots: int | None
    best: list[Hit]
    shots_by_any_model: int | None = None


@dataclass(frozen=True)
class SavedConcept:
    """A search that a user has saved under a name.

    Attributes:
        name: The words that stand for it in a query.
        query: The search's own query. It may be empty.
        like: The references of shots that show it.
        unlike: Those of shots that do not.
    """

    name: str
    query: str
    like: list[str]
    unlike: list[str]


@dataclass(frozen=True)
class Concepts:
    """A list of concepts. It is a sequence of them too.

    Attributes:
        concepts: By model, in each model's own order.
    """

    concepts: list[Concept]

    def __iter__(self) -> Iterator[Concept]:
        return iter(self.concepts)

    def __len__(self) -> int:
        return len(self.concepts)

    def __getitem__(self, number: int) -> Concept:
        return self.concepts[number]
