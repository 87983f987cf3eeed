"""Point it at video, then search the shots by sentence.

shotseek.index("videos", "store")
for hit in shotseek.open("store").search("a dog on a beach"):
    print(hit.path, hit.start)
"""

from shotseek.api.arrays import Arrays
from shotseek.api.building import deploy, import_features, index, plan, train
from shotseek.api.collecting import Collection
from shotseek.api.dres import Dres
from shotseek.api.evaluating import evaluate, format_run, fuse_runs, read_run
from shotseek.api.listing import concept_bank
from shotseek.api.opened import OpenStore, open
from shotseek.api.operating import doctor, gc, verify
from shotseek.api.saved_concepts import SavedConcepts
from shotseek.api.watching import watch
from shotseek.pipeline.collecting.results import (
    CollectionChange,
    CollectionContents,
    CollectionInfo,
    CollectionItem,
    Collections,
)
from shotseek.pipeline.common.errors import (
    InputError,
    ModelError,
    NotFoundError,
    ShotseekError,
    StoreError,
    VideosFailed,
)
from shotseek.pipeline.common.overviews import FolderEntry, FolderListing, TimedScore, VideoScores
from shotseek.pipeline.common.reports import (
    Cleanup,
    Fault,
    ImportSummary,
    IndexPlan,
    IndexSummary,
    Problem,
    SourceStatus,
    Status,
    TextStatus,
    TrainingResult,
    Verification,
)
from shotseek.pipeline.common.results import (
    Concept,
    Concepts,
    ConceptScore,
    Export,
    Hit,
    Line,
    Match,
    ModelInfo,
    ModelUse,
    Part,
    Results,
    SavedConcept,
    SecondLook,
    Transcript,
    TranscriptTrack,
    VideoInfo,
)
from shotseek.pipeline.doctor.diagnosis import Diagnosis
from shotseek.pipeline.evaluation.results import Comparison, Evaluation
from shotseek.pipeline.submitting.results import DresError, DresEvaluation, DresVerdict
from shotseek.web.serving import index_and_serve, serve

__all__ = [
    "Arrays",
    "Cleanup",
    "Collection",
    "CollectionChange",
    "CollectionContents",
    "CollectionInfo",
    "CollectionItem",
    "Collections",
    "Comparison",
    "Concept",
    "ConceptScore",
    "Concepts",
    "Diagnosis",
    "Dres",
    "DresError",
    "DresEvaluation",
    "DresVerdict",
    "Evaluation",
    "Export",
    "Fault",
    "FolderEntry",
    "FolderListing",
    "Hit",
    "ImportSummary",
    "IndexPlan",
    "IndexSummary",
    "InputError",
    "Line",
    "Match",
    "ModelError",
    "ModelInfo",
    "ModelUse",
    "NotFoundError",
    "OpenStore",
    "Part",
    "Problem",
    "Results",
    "SavedConcept",
    "SavedConcepts",
    "SecondLook",
    "ShotseekError",
    "SourceStatus",
    "Status",
    "StoreError",
    "TextStatus",
    "TimedScore",
    "TrainingResult",
    "Transcript",
    "TranscriptTrack",
    "Verification",
    "VideoInfo",
    "VideoScores",
    "VideosFailed",
    "concept_bank",
    "deploy",
    "doctor",
    "evaluate",
    "format_run",
    "fuse_runs",
    "gc",
    "import_features",
    "index",
    "index_and_serve",
    "open",
    "plan",
    "read_run",
    "serve",
    "train",
    "verify",
    "watch",
]
