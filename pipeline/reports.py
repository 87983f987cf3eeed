"""What the commands report. The field names are the keys of their JSON."""

from dataclasses import dataclass, field
from pathlib import Path

from pipeline.activity import Activity


@dataclass(frozen=True)
class Problem:
    video: str
    reason: str


@dataclass(frozen=True)
class Status:
    generation: int  # 0 until something is published
    source: str | None
    videos: int  # indexed ones, so not the failed
    shots: int
    features: dict[str, int]  # for each feature column's folder, how many of the shots it holds
    models: dict[str, int]  # how many of the shots each can find
    default_models: list[str]
    failed: list[Problem]
    damaged: list[Problem]  # indexed as far as they could be read
    # The run under way, or the last one if it failed.
    indexing: Activity | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class IndexSummary(Status):
    published: bool  # False if nothing had changed
    decoded: dict[str, int]  # the videos that this run decoded, by decoder
    seconds: dict[str, float]  # by stage
    extract_seconds: dict[str, float]  # within extraction: by backbone, loading, waiting
    waiting: list[str]  # videos that changed during the run, and are left for the next
    repaired: int  # damaged segments, models and generations that were taken out of use
    removed: int = 0  # videos that the run took out of the index
    older_shots: int = 0  # videos that keep the shots of an earlier release, until `redetect`
    passed_over: list[Problem] = field(default_factory=list)  # proxies, and cameras' raw files


@dataclass(frozen=True)
class IndexPlan:
    videos: int
    videos_to_decode: int
    seconds_to_decode: float
    backbones: list[str]  # those that have work to do
    models: list[str]
    failed: list[Problem]  # as far as can be told without decoding
    videos_to_remove: int
    needs_allow_removal: bool
    shots_to_embed: int  # with the model that lacks most; a guess where shots are yet to be found
    estimated_seconds: float  # of extracting and embedding, on this machine alone
    estimated_bytes: int  # that the store grows by
    free_bytes: int  # on its disk


@dataclass(frozen=True)
class Fault:
    path: str  # within the store
    reason: str


@dataclass(frozen=True)
class Verification:
    folders: int  # segments, models and the generation
    bytes: int  # found sound
    faults: list[Fault]


@dataclass(frozen=True)
class Cleanup:
    freed_bytes: int = 0
    segments_rewritten: int = 0
    in_use: bool = False  # a reader had something open, which a later `gc` will take
    busy: bool = False  # a run was writing to the store, so nothing was done


@dataclass(frozen=True)
class ImportSummary:
    column: str
    rows: str  # "frames" or "shots"
    imported: int  # shots
    already_stored: int
    unmatched: list[str]  # ids that name no shot
    shots_without_features: int
    checked: int  # shots compared with the backbone's own output


@dataclass(frozen=True)
class TrainingResult:
    model: Path
    recipe: str
    backbones: list[str]
    concepts: int
    captions: int  # trained on
    clips: int
    captions_without_clip: int  # left out of training or validation
    clips_without_caption: int  # stored shots that neither used
    epochs: int
    best_epoch: int
    validation: dict[str, float]  # at the best epoch
    mode: str
    theta: float
    curves: Path
