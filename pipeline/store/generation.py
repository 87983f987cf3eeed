"""A generation: all that a search opens, published by one commit."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

from shotseek.extractors.facts import Facts
from shotseek.pipeline.common.errors import StoreDamaged, StoreError
from shotseek.pipeline.common.reports import Problem, TextStatus
from shotseek.pipeline.store.locks import Lock, share
from shotseek.pipeline.store.origin import Origin
from shotseek.pipeline.store.seals import SEAL, reading
from shotseek.pipeline.store.shot_table import ShotTable, Video, load_videos
from shotseek.pipeline.store.store import Store

MANIFEST = "manifest.json"
TEXT = "text"  # a folder, which a generation of format 1 lacks
FACTS = f"{TEXT}/facts.json"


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
    text_digest: str | None = None
    text: TextStatus = field(default_factory=TextStatus, compare=False)  # it follows from those

    def save(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(json.dumps(asdict(self), indent=1))

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        with reading(folder / MANIFEST):
            content = json.loads((folder / MANIFEST).read_bytes())
            origin = Origin.of(content.pop("origin"), content["videos"])
            text = content.pop("text", {})
            text |= {"problems": [Problem(**each) for each in text.get("problems", ())]}
            return cls(origin, **content, text=TextStatus(**text))


@dataclass(frozen=True)
class VideoFacts(Facts):
    places: list[str] = field(default_factory=list)  # the place's name, and then others for it

    @property
    def place(self) -> str | None:
        return self.places[0] if self.places else None


def save_facts(folder: Path, facts: list[VideoFacts]) -> None:
    known = [{k: v for k, v in vars(each).items() if v not in (None, [])} for each in facts]
    (folder / FACTS).write_text(json.dumps(known))


@dataclass(frozen=True)
class Generation:
    """While this object lives, nothing that it or its `store` names is deleted."""

    number: int
    folder: Path
    manifest: Manifest
    store: Store  # a snapshot
    pin: Lock

    @cached_property
    def shots(self) -> ShotTable:
        return ShotTable.load(self.folder)

    @cached_property
    def videos(self) -> list[Video]:
        """Those of `shots`, which takes far longer to read."""
        return load_videos(self.folder)

    @cached_property
    def facts(self) -> list[VideoFacts]:
        """Of each of `videos`."""
        if not self.manifest.text_digest:
            return [VideoFacts()] * self.manifest.videos
        with reading(self.folder / FACTS):
            return [VideoFacts(**each) for each in json.loads((self.folder / FACTS).read_bytes())]


def latest_generation(store: Store) -> Generation | None:
    while published := store.latest("generation"):
        folder, pin = store.path / "generations" / published["id"], None
        with suppress(FileNotFoundError):
            pin = share(folder / SEAL)
        # Taken after the pin: whatever a sweep deleted before that, the snapshot does not name.
        snapshot = store.snapshot()
        if snapshot.latest("generation") == published:
            if not pin:
                raise StoreDamaged(folder / SEAL, "is missing")
            snapshot.check(folder)
            return Generation(published["number"], folder, Manifest.load(folder), snapshot, pin)
    return None


def undamaged_generation(store: Store) -> Generation | None:
    """For writers, to whom a damaged generation is only one to replace."""
    with suppress(StoreDamaged):
        return latest_generation(store)
    return None


def current_generation(store: Store) -> Generation:
    if generation := latest_generation(store):
        return generation
    raise StoreError(f"{store.path} has nothing published yet: run `shotseek index` to the end.")
