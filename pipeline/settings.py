"""What a store is asked to hold. It remembers each setting until another value is given."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import get_args

from pipeline.choices import Decoder, Sampling, ShotMode, check_choice
from pipeline.concepts.lists import read_concepts
from pipeline.errors import InputError
from pipeline.paths import PathLike, absolute
from pipeline.profiles import PROFILES, Profile, read_profile
from pipeline.store.store import Store

MOST_WORKERS = 64


@dataclass(frozen=True)
class IndexRequest:
    """The options of `shotseek index`. None or empty means: as the store remembers."""

    store: str
    source: str | None = None
    profile: str | None = None
    models: Sequence[str] = ()
    backbones: Sequence[str] = ()
    shots: ShotMode | None = None
    concepts: str | None = None
    weights: str | None = None
    decoder: Decoder = "pyav"
    device: str = "auto"
    allow_removal: bool = False
    ray: str | None = None
    sampling: Sampling | None = None
    redetect: bool = False
    retry_failed: bool = False
    workers: int | None = None  # processes that decode; by default, as many as suit the device

    def __post_init__(self) -> None:
        if self.workers is not None and not 1 <= self.workers <= MOST_WORKERS:
            raise InputError(f"--workers is from 1 to {MOST_WORKERS}, not {self.workers}.")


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

    def at(
        self, source: PathLike | None, shots: ShotMode | None, weights: PathLike | None
    ) -> "Settings":
        if shots:
            check_choice("way to find shots", shots, get_args(ShotMode))
        return replace(
            self,
            source=str(absolute(source)) if source else self.source,
            shots=shots or self.shots,
            weights=str(absolute(weights)) if weights else self.weights,
        )

    def updated(self, request: IndexRequest) -> "Settings":
        """With all but the models, which take a look into their folders."""
        if request.sampling:
            check_choice("sampling", request.sampling, get_args(Sampling))
        profile, concepts, backbones = self.profile, self.concepts, self.backbones
        if request.profile:
            profile = read_profile(request.profile)
            concepts, backbones = profile.concepts, []
        elif self.unchosen and not (request.models or request.backbones):
            profile = PROFILES["zero-shot"]
        return replace(
            self.at(request.source, request.shots, request.weights),
            profile=profile and replace(profile, concepts=None),
            backbones=list(request.backbones) or backbones,
            sampling=request.sampling or self.sampling,
            concepts=read_concepts(absolute(request.concepts)) if request.concepts else concepts,
        )
