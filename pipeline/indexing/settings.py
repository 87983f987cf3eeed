"""What a store is asked to hold. It remembers each setting until another value is given."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from shotseek.extractors.backbones.catalogue import Backbone, backbone_named
from shotseek.extractors.backbones.own_rows import from_record
from shotseek.pipeline.common.choices import Sampling, ShotMode
from shotseek.pipeline.concepts.lists import read_concepts
from shotseek.pipeline.indexing.profiles import PROFILES, Profile, read_profile
from shotseek.pipeline.indexing.request import IndexRequest, ShotOptions
from shotseek.pipeline.models.card import ZERO_SHOT_MODELS, zero_shot_name
from shotseek.pipeline.sources.files import Listing
from shotseek.pipeline.store.origin import SourceRecord
from shotseek.pipeline.store.store import Store


@dataclass(frozen=True)
class Settings:
    source: str | None = None  # the place of the first of `sources`
    sources: list[dict[str, str]] = field(default_factory=list)  # name, place and prefix
    exclude: list[str] = field(default_factory=list)
    shots: ShotMode = "auto"
    profile: Profile | None = None
    backbones: list[str] = field(default_factory=list)  # besides the profile's and the models'
    models: dict[str, str | None] = field(default_factory=dict)  # name -> id; None for zero-shot
    concepts: list[str] | None = None
    weights: str | None = None
    sampling: Sampling | None = None  # None leaves it to each backbone
    speech: bool = False
    screen_text: bool = False
    encoders: list[str] = field(default_factory=list)  # searched zero-shot, besides the profile's
    own_encoders: dict[str, dict[str, Any]] = field(default_factory=dict)  # rows, in use or not

    @classmethod
    def of(cls, store: Store | None) -> "Settings":
        saved = store and store.latest("settings")
        if not saved:
            return cls()
        profile = saved["profile"] and Profile(**saved["profile"])
        return cls(**{"sampling": "full"} | saved | {"profile": profile})  # as format 1 sampled

    def commit(self, store: Store) -> None:
        if self != Settings.of(store):
            store.commit({"settings": asdict(self)})

    @property
    def unchosen(self) -> bool:
        return not (self.profile or self.models or self.backbones or self.encoders)

    @property
    def zero_shot_models(self) -> dict[str, str]:
        """The encoder of each that the store could search with, by the model's name."""
        return {zero_shot_name(name): name for name in (*ZERO_SHOT_MODELS, *self.own_encoders)}

    @property
    def zero_shot_encoders(self) -> list[str]:
        """Those that it does search with."""
        named = [
            encoder for model, encoder in self.zero_shot_models.items() if model in self.models
        ]
        of_profile = self.profile.zero_shot_backbones if self.profile else []
        return sorted({*of_profile, *self.encoders, *named})

    def backbone(self, name: str) -> Backbone:
        record = self.own_encoders.get(name)
        return from_record(name, record) if record else backbone_named(name)

    @property
    def records(self) -> list[SourceRecord]:
        if not self.source:
            return []
        several = [
            SourceRecord(s["name"], s["place"], s["prefix"], s["place"]) for s in self.sources
        ]
        return several or [SourceRecord.only(self.source)]  # as format 1 has it

    def with_sources(self, listing: Listing | None) -> "Settings":
        if not listing:
            return self
        sources = [{"name": s.name, "place": s.place, "prefix": s.prefix} for s in listing.sources]
        return replace(
            self, source=sources[0]["place"], sources=sources, exclude=listing.exclusions
        )

    def at(self, given: ShotOptions) -> "Settings":
        return replace(
            self,
            shots=given.shots or self.shots,
            weights=str(given.weights) if given.weights else self.weights,
        )

    def updated(self, request: IndexRequest) -> "Settings":
        """With all but the models and the encoders, which take a look into their folders."""
        profile, concepts, backbones = self.profile, self.concepts, self.backbones
        if request.profile:
            profile = read_profile(request.profile)
            concepts, backbones = profile.concepts, []
        elif self.unchosen and not (request.models or request.backbones or request.encoders):
            profile = PROFILES["zero-shot"]
        return replace(
            self.at(request),
            profile=profile and replace(profile, concepts=None),
            backbones=list(request.backbones) or backbones,
            sampling=request.sampling or self.sampling,
            speech=self.speech if request.speech is None else request.speech,
            screen_text=self.screen_text if request.screen_text is None else request.screen_text,
            concepts=read_concepts(request.concepts) if request.concepts else concepts,
        )
