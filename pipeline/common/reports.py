"""What the commands report. The field names are the keys of their JSON."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Activity:
    """A run that is under way, or the last one if it did not end well."""

    state: Literal["running", "failed"]
    stage: str  # prepare, survey, extract, embed, publish, speech, screen-text or tidy
    videos_done: int  # of those that the run has to decode
    videos: int
    share: float  # of the work that is done, from 0 to 1
    seconds_left: float | None  # None while it cannot be told
    error: str | None


@dataclass(frozen=True)
class Problem:
    """Something that is wrong with a video.

    Attributes:
        video: Its id, or the path of a folder.
        reason: What is wrong, in words.
    """

    video: str
    reason: str


@dataclass(frozen=True)
class TextStatus:
    """Of how many videos a store has the words.

    Attributes:
        subtitled: Those with subtitles.
        transcribed: Those whose speech was listened to.
        untranscribed: Those with sound and with neither, which `speech` would add.
        screen_read: Those whose text on screen was read.
        problems: The subtitles that could not be read.
    """

    subtitled: int = 0
    transcribed: int = 0
    untranscribed: int = 0
    screen_read: int = 0
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True)
class SourceStatus:
    """A folder, drive or address that a store's videos come from.

    Attributes:
        name: What `drop_sources` knows it by. The ids of a further source's videos start with it.
        place: Where it was last found.
        videos: How many of the store's videos are its own.
        connected: Whether it is there now. If not, its videos are searched but cannot be played.
        advice: What to connect, if it is not.
    """

    name: str
    place: str
    videos: int
    connected: bool
    advice: str | None


@dataclass(frozen=True)
class Status:
    """What a store's latest generation holds.

    Attributes:
        generation: Its number. It is 0 until something is published.
        source: The folder of videos. Of several, it is the first.
        videos: How many are indexed. Those that failed do not count.
        shots: How many shots they have.
        features: For each column of features, by its folder's name, how many of the shots it holds.
        models: For each model, how many of the shots it can find.
        default_models: Those that a search uses if it names none.
        failed: The videos that could not be read.
        damaged: The videos that are indexed only as far as they could be read.
        indexing: The run that is under way, or the last one if it failed.
        text: Of how many videos it has the words.
        sources: Each of its sources, and whether that is connected.
        exclude: The patterns of the files and folders that are left out.
    """

    generation: int
    source: str | None
    videos: int
    shots: int
    features: dict[str, int]
    models: dict[str, int]
    default_models: list[str]
    failed: list[Problem]
    damaged: list[Problem]
    indexing: Activity | None = field(default=None, kw_only=True)
    text: TextStatus = field(default_factory=TextStatus, kw_only=True)
    sources: list[SourceStatus] = field(default_factory=list, kw_only=True)
    exclude: list[str] = field(default_factory=list, kw_only=True)


@dataclass(frozen=True)
class IndexSummary(Status):
    """What a run of `index` did, besides the `Status` that it left.

    Attributes:
        published: False if nothing had changed.
        decoded: How many videos the run decoded, by decoder.
        seconds: The time that each stage took.
        extract_seconds: The time within extraction: by backbone, in loading and in waiting.
        waiting: The videos that changed during the run, and are left for the next.
        repaired: How many damaged segments, models and generations were taken out of use.
        removed: How many videos the run took out of the index.
        older_shots: How many videos keep the shots of an earlier release, until `redetect`.
        passed_over: Proxies, cameras' raw files and what is excluded, which were not indexed.
    """

    published: bool
    decoded: dict[str, int]
    seconds: dict[str, float]
    extract_seconds: dict[str, float]
    waiting: list[str]
    repaired: int
    removed: int = 0
    older_shots: int = 0
    passed_over: list[Problem] = field(default_factory=list)


@dataclass(frozen=True)
class IndexPlan:
    """What a run of `index` would do.

    Attributes:
        videos: How many the source holds.
        videos_to_decode: How many of them lack something.
        seconds_to_decode: Their length.
        backbones: Those that have work to do.
        models: The models that the store would have.
        failed: The videos that cannot be read, as far as can be told without decoding.
        videos_to_remove: How many indexed videos are gone.
        needs_allow_removal: Whether those are so many that the run would stop.
        shots_to_embed: For the model that lacks most. It is a guess where shots are yet to be
            found.
        estimated_seconds: Of all the work, on this machine alone.
        estimated_bytes: By how much the store would grow.
        free_bytes: On the store's disk.
        seconds_to_transcribe: At most so much sound would be searched for speech.
        seconds_to_read_on_screen: So much video would be searched for text.
        offline: What to connect, for each source that would be left as it is.
    """

    videos: int
    videos_to_decode: int
    seconds_to_decode: float
    backbones: list[str]
    models: list[str]
    failed: list[Problem]
    videos_to_remove: int
    needs_allow_removal: bool
    shots_to_embed: int
    estimated_seconds: float
    estimated_bytes: int
    free_bytes: int
    seconds_to_transcribe: float = 0.0
    seconds_to_read_on_screen: float = 0.0
    offline: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Fault:
    """A damaged part of a store.

    Attributes:
        path: Its path within the store.
        reason: What is wrong, in words.
    """

    path: str
    reason: str


@dataclass(frozen=True)
class Verification:
    """What `verify` found.

    Attributes:
        folders: How many segments, models and generations it checked.
        bytes: How much it found undamaged.
        faults: The damaged parts.
    """

    folders: int
    bytes: int
    faults: list[Fault]


@dataclass(frozen=True)
class Cleanup:
    """What `gc` did.

    Attributes:
        freed_bytes: By how much the store shrank.
        segments_rewritten: How many segments were merged, or rid of rows that nothing needs.
        in_use: Whether a reader had something open, which a later `gc` will take.
        busy: Whether a run was writing to the store, so that nothing was done.
    """

    freed_bytes: int = 0
    segments_rewritten: int = 0
    in_use: bool = False
    busy: bool = False


@dataclass(frozen=True)
class ImportSummary:
    """What `import_features` stored.

    Attributes:
        column: The id of the column that holds the features.
        rows: What the file's rows were taken for: `frames` or `shots`.
        imported: How many shots got features.
        already_stored: How many had them already, and were left as they were.
        unmatched: The file's ids that name no shot.
        shots_without_features: How many of the store's shots still lack them.
        checked: How many shots were compared with the backbone's own output.
    """

    column: str
    rows: str
    imported: int
    already_stored: int
    unmatched: list[str]
    shots_without_features: int
    checked: int


@dataclass(frozen=True)
class TrainingResult:
    """What `train` made.

    Attributes:
        model: The model's folder.
        recipe: How it was trained.
        backbones: The features that it reads.
        concepts: How many concepts it knows.
        captions: How many captions it was trained on.
        clips: How many clips those describe.
        captions_without_clip: How many captions were left out, since no store has their clip.
        clips_without_caption: How many stored shots neither training nor validation used.
        epochs: How many epochs ran.
        best_epoch: The one whose weights were kept.
        validation: The scores on the held-out captions, at that epoch.
        mode: The mode in which the model searches by default.
        theta: Its default share of the concept score in the mode fusion.
        curves: A picture of the losses and the validation scores.
    """

    model: Path
    recipe: str
    backbones: list[str]
    concepts: int
    captions: int
    clips: int
    captions_without_clip: int
    clips_without_caption: int
    epochs: int
    best_epoch: int
    validation: dict[str, float]
    mode: str
    theta: float
    curves: Path
