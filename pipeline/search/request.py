"""What a search asks for, besides its words."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from pipeline.choices import Mode, check_choice
from pipeline.errors import InputError
from pipeline.search.editing import Edits
from pipeline.search.ensemble import Models
from pipeline.search.query import check_count

MOST_WITHIN = 3600


@dataclass(frozen=True)
class System:
    """How to search. What is not given is the store's or each model's default."""

    models: Models = ()
    mode: Mode | None = None
    theta: float | None = None
    preset: str | None = None
    exact: bool = False  # scan every embedding, however many there are

    def __post_init__(self) -> None:
        if self.theta is not None and not 0 <= self.theta <= 1:
            raise InputError(f"theta should be from 0 to 1, not {self.theta}.")
        if self.mode is not None:
            check_choice("mode", self.mode, get_args(Mode))
        if self.theta is not None and self.mode not in (None, "fusion"):
            raise InputError(f"theta is for the mode fusion, not {self.mode}.")


@dataclass(frozen=True)
class Refinement:
    like: str | None = None  # a shot's id
    picture: Path | bytes | None = None
    edits: Edits = field(default_factory=Edits)
    then: str | None = None
    within: float = 0.0
    videos: Sequence[str] = ()
    per_video: int | None = None
    offset: int = 0

    def __post_init__(self) -> None:
        if self.like is not None and self.picture is not None:
            raise InputError("Search by a shot or by a picture, not by both.")
        if not 0 <= self.within <= MOST_WITHIN:
            raise InputError(f"within should be 0 to {MOST_WITHIN} seconds, not {self.within}.")
        if self.per_video is not None:
            check_count("per_video", self.per_video)
        check_count("offset", self.offset, least=0)
