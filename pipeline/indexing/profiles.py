"""A profile says which backbones to extract, and whether to search zero-shot."""

import os
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from shotseek.extractors.backbones.catalogue import BACKBONES
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.concepts.lists import read_concepts
from shotseek.pipeline.formats.text_files import read_text
from shotseek.pipeline.models.card import ZERO_SHOT_MODELS
from shotseek.pipeline.models.sentences import BACKBONE


@dataclass(frozen=True)
class Profile:
    backbones: list[str] = field(default_factory=list)
    zero_shot: bool = False
    concepts: list[str] | None = None
    encoders: list[str] = field(default_factory=list)  # as `--encoder` takes them

    @property
    def zero_shot_backbones(self) -> list[str]:
        named = [name for name in self.backbones if name in ZERO_SHOT_MODELS]
        return (named or [BACKBONE]) if self.zero_shot else []


PROFILES = {
    **{name: Profile([encoder], zero_shot=True) for encoder, name in ZERO_SHOT_MODELS.items()},
    "vireo21": Profile(["resnet152", "resnext101", "swin", "slowfast"]),
}
KEYS = {
    "backbones": (list, "a list"),
    "encoders": (list, "a list"),
    "zero_shot": (bool, "true or false"),
    "concepts": (str, "a path"),
}


def read_profile(name: str) -> Profile:
    if name in PROFILES:
        return PROFILES[name]
    path = Path(name)
    if path.suffix.lower() != ".toml":
        raise InputError(
            f"There is no profile {name!r}; use {', '.join(PROFILES)} or a .toml file."
        )
    try:
        content = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}.") from None
    for key, value in content.items():
        if key not in KEYS:
            raise InputError(f"{path}: there is no setting {key!r}; choose from {', '.join(KEYS)}.")
        if not isinstance(value, KEYS[key][0]):
            raise InputError(f"{path}: {key} should be {KEYS[key][1]}, not {value!r}.")
    backbones = [str(each).lower() for each in content.get("backbones", [])]
    if unknown := [each for each in backbones if each not in BACKBONES]:
        raise InputError(
            f"{path}: there is no backbone {unknown[0]!r}; choose from {', '.join(BACKBONES)}."
        )
    encoders = [_beside(path, str(each)) for each in content.get("encoders", [])]
    if not (backbones or encoders or content.get("zero_shot")):
        raise InputError(f"{path} names no backbone.")
    concepts = read_concepts(path.parent / content["concepts"]) if "concepts" in content else None
    has_encoder = any(name in ZERO_SHOT_MODELS for name in backbones)
    return Profile(backbones, content.get("zero_shot", has_encoder), concepts, encoders)


def _beside(profile: Path, encoder: str) -> str:
    """A folder's path is relative to the profile."""
    folder = profile.parent / os.path.expanduser(encoder)
    return str(folder.absolute()) if encoder not in BACKBONES and os.path.isdir(folder) else encoder
