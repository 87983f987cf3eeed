"""The row of an encoder that a user named, as data that stores and models keep."""

import math
import re
from dataclasses import asdict, dataclass
from typing import Any, Literal

from shotseek.extractors.backbones import catalogue
from shotseek.extractors.backbones.catalogue import Backbone, Colour
from shotseek.extractors.errors import ExtractorError

Family = Literal["siglip", "open_clip"]
# A record names only its family, since one from someone else's model must not choose what runs.
TOWERS: dict[Family, tuple[str, str]] = {
    "siglip": (catalogue.SIGLIP, catalogue.SIGLIP_TEXT),
    "open_clip": (catalogue.OPEN_CLIP, catalogue.OPEN_CLIP_TEXT),
}
LEAST_SIDE, MOST_SIDE = 16, 1024


@dataclass(frozen=True)
class Record:
    """The fields mean what a `Backbone`'s do."""

    family: Family
    published_as: str
    revision: str | None
    files: list[str]
    dim: int
    side: int
    crop: bool
    mean: Colour
    std: Colour

    def __post_init__(self) -> None:
        if self.family not in TOWERS or "://" in self.published_as:
            raise ValueError("it is of no known family, or comes from no repository or folder")
        if not all(re.fullmatch(r"\w[\w.-]*", name) for name in self.files):
            raise ValueError("its files must lie in its own folder")
        if not self.files[0].endswith(".safetensors"):
            raise ValueError("its weights must be safetensors")
        if not (type(self.dim) is type(self.side) is int and self.dim > 0):
            raise ValueError("its sizes must be whole numbers")
        if not LEAST_SIDE <= self.side <= MOST_SIDE:
            raise ValueError(f"its pictures must have {LEAST_SIDE} to {MOST_SIDE} pixels a side")
        is_finite = all(map(math.isfinite, (*self.mean, *self.std)))
        if not (is_finite and len(self.mean) == len(self.std) == 3 and min(self.std) > 0):
            raise ValueError("its mean must be three numbers, and its std three above 0")

    def row(self, name: str) -> Backbone:
        (loader, text), fields = TOWERS[self.family], asdict(self)
        del fields["family"]
        fields |= {key: tuple(fields[key]) for key in ("files", "mean", "std")}
        return Backbone(name, loader, sequence=True, text=text, **fields)


def as_record(row: Backbone) -> dict[str, Any]:
    """In the types that JSON gives back."""
    [family] = (family for family, (loader, _) in TOWERS.items() if loader == row.loader)
    plain = {key: getattr(row, key) for key in ("published_as", "revision", "dim", "side", "crop")}
    lists = {key: list(getattr(row, key)) for key in ("files", "mean", "std")}
    return {"family": family, **plain, **lists}


def from_record(name: str, record: dict[str, Any]) -> Backbone:
    try:
        return Record(**record).row(name)
    except (TypeError, ValueError, LookupError, AttributeError) as error:
        raise ExtractorError(f"The record of the encoder {name} is faulty: {error}.") from error
