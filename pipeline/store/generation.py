"""A generation: all that a search opens, published by one commit."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from pipeline.errors import StoreError
from pipeline.reports import Problem
from pipeline.store.seals import check_sizes
from pipeline.store.shot_table import ShotTable
from pipeline.store.store import Store

MANIFEST = "manifest.json"
# In each model's folder within a generation:
EMBEDDING_INDEX, CONCEPT_MATRIX, ABSENT_ROWS = "embeddings.faiss", "concepts", "absent.npy"


@dataclass(frozen=True)
class Origin:
    source: str | None  # the folder that the videos' paths start from
    failed: list[Problem]
    damaged: list[Problem]


@dataclass(frozen=True)
class Manifest:
    origin: Origin
    videos: int
    shots: int
    shots_digest: str
    features: dict[str, int]  # for each feature column, how many of the shots it holds
    models: dict[str, str]  # each name's model id
    embedded: dict[str, int]  # how many of the shots each model could embed
    default_models: list[str]

    def save(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(json.dumps(asdict(self), indent=1))

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        content = json.loads((folder / MANIFEST).read_bytes())
        origin = content.pop("origin")
        failed, damaged = ([Problem(**each) for each in origin[k]] for k in ("failed", "damaged"))
        return cls(Origin(origin["source"], failed, damaged), **content)


@dataclass(frozen=True)
class Generation:
    number: int
    folder: Path
    manifest: Manifest

    @cached_property
    def shots(self) -> ShotTable:
        return ShotTable.load(self.folder)


def latest_generation(store: Store) -> Generation | None:
    if not (published := store.latest("generation")):
        return None
    folder = store.path / "generations" / published["id"]
    check_sizes(folder)
    return Generation(published["number"], folder, Manifest.load(folder))


def current_generation(store: Store) -> Generation:
    if generation := latest_generation(store):
        return generation
    raise StoreError(f"{store.path} has nothing published yet: run `shotseek index` to the end.")
