"""What a store is asked to hold. It remembers each setting until another value is given."""

from dataclasses import asdict, dataclass, field, replace

from shotseek.pipeline.common.choices import Sampling, ShotMode
from shotseek.pipeline.concepts.lists import read_concepts
from shotseek.pipeline.indexing.profiles import PROFILES, Profile, read_profile
from shotseek.pipeline.indexing.request import IndexRequest, ShotOptions
from shotseek.pipeline.store.store import Store


@dataclass(frozen=True)
class Settings:
    source: str | None = None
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
        return not (self.profile or self.models or self.backbones)

    def at(self, given: ShotOptions) -> "Settings":
        return replace(
            self,
            source=str(given.source) if given.source else self.source,
            shots=given.shots or self.shots,
            weights=str(given.weights) if given.weights else self.weights,
        )

    def updated(self, request: IndexRequest) -> "Settings":
        """With all but the models, which take a look into their folders."""
        profile, concepts, backbones = self.profile, self.concepts, self.backbones
        encoders = self.encoders
        if request.profile:
            profile = read_profile(request.profile)
            concepts, backbones = profile.concepts, []
            # A zero-shot profile joins the encoders that the store has.
            had = [*(self.profile.encoders if self.profile else []), *encoders]
            encoders = [name for name in had if profile.zero_shot and name not in profile.encoders]
        elif self.unchosen and not (request.models or request.backbones):
            profile = PROFILES["zero-shot"]
        return replace(
            self.at(request),
            profile=profile and replace(profile, concepts=None),
            encoders=encoders,
            backbones=list(request.backbones) or backbones,
            sampling=request.sampling or self.sampling,
            speech=self.speech if request.speech is None else request.speech,
            screen_text=self.screen_text if request.screen_text is None else request.screen_text,
            concepts=read_concepts(request.concepts) if request.concepts else concepts,
        )
