"""Point it at video, then search the shots by sentence.

shotseek.index("videos", "store")
for hit in shotseek.open("store").search("a dog on a beach"):
    print(hit.path, hit.start)
"""

from pipeline.diagnosis import Diagnosis
from pipeline.errors import (
    InputError,
    ModelError,
    NotFoundError,
    ShotseekError,
    StoreError,
    VideosFailed,
)
from pipeline.evaluation.results import Comparison, Evaluation
from pipeline.reports import (
    Cleanup,
    Fault,
    ImportSummary,
    IndexPlan,
    IndexSummary,
    Problem,
    Status,
    TrainingResult,
    Verification,
)
from pipeline.search.results import (
    Concept,
    Concepts,
    ConceptScore,
    Export,
    Hit,
    ModelInfo,
    ModelUse,
    Part,
    Results,
    VideoInfo,
)
from shotseek.building import deploy, import_features, index, plan, train
from shotseek.evaluating import evaluate
from shotseek.listing import concept_bank
from shotseek.opened import OpenStore, open
from shotseek.operating import doctor, gc, verify
from shotseek.serving import index_and_serve, serve

__all__ = [
    "Cleanup",
    "Comparison",
    "Concept",
    "ConceptScore",
    "Concepts",
    "Diagnosis",
    "Evaluation",
    "Export",
    "Fault",
    "Hit",
    "ImportSummary",
    "IndexPlan",
    "IndexSummary",
    "InputError",
    "ModelError",
    "ModelInfo",
    "ModelUse",
    "NotFoundError",
    "OpenStore",
    "Part",
    "Problem",
    "Results",
    "ShotseekError",
    "Status",
    "StoreError",
    "TrainingResult",
    "Verification",
    "VideoInfo",
    "VideosFailed",
    "concept_bank",
    "deploy",
    "doctor",
    "evaluate",
    "gc",
    "import_features",
    "index",
    "index_and_serve",
    "open",
    "plan",
    "serve",
    "train",
    "verify",
]
