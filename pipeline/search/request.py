"""The options of a search."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, model_validator

from shotseek.pipeline.common.choices import Mode
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.options import Names, Request, option
from shotseek.pipeline.common.paths import absolute
from shotseek.pipeline.common.results import Hit, Results
from shotseek.pipeline.formats.given import scores_of
from shotseek.pipeline.formats.vectors import as_file_or_content
from shotseek.pipeline.search.presets import PresetName

MOST_HITS = 2_000_000  # enough to rank all of V3C1, or of V3C2
MOST_WITHIN = 3600
MOST_JUDGED = 10_000
MOST_EXAMPLES = 1000


def _with_weights(models: Any) -> Any:
    if isinstance(models, Mapping):
        return [f"{name}={weight}" for name, weight in models.items()]
    return models


def _as_text(name: Any) -> Any:
    return str(name) if isinstance(name, Path) else name


def _file_or_content(picture: Any) -> Any:
    return picture if picture is None or isinstance(picture, bytes) else absolute(picture)


def _as_references(shots: Any) -> Any:
    if not isinstance(shots, Hit | str | Iterable):
        return () if shots is None else shots
    given = [shots] if isinstance(shots, Hit | str) else list(shots)
    if len(given) > MOST_EXAMPLES:
        raise InputError(f"A search takes {MOST_EXAMPLES:,} examples at most, not {len(given):,}.")
    return [each.reference if isinstance(each, Hit) else each for each in given if each != ""]


def _as_scores(given: Any) -> Any:
    """Scores by shot, or an array's."""
    is_list = isinstance(given, list | tuple) and all(isinstance(x, Hit | str) for x in given)
    if is_list or isinstance(given, Mapping | Results):
        return scores_of(given, "fuse")
    return as_file_or_content(given)


def _checked_date(given: Any) -> str | None:
    """Dates in ISO 8601 sort as text does, and a year comes before its first day."""
    if given is None:
        return None
    with suppress(ValueError):
        if parts := re.fullmatch(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?", str(given).strip()):
            day = date(*(int(each) for each in parts.groups("1")))
            return "-".join(day.isoformat().split("-")[: parts.lastindex])
    raise InputError(f"A date should look like 2019, 2019-02 or 2019-02-12, not {given!r}.")


Date = Annotated[str | None, BeforeValidator(_checked_date)]
Array = Annotated[Path | bytes | None, BeforeValidator(as_file_or_content)]
Shots = Annotated[tuple[str, ...], BeforeValidator(_as_references)]
Orientation = Literal["landscape", "portrait", "square"]


class SecondLookOptions(Request):
    """How much work a second look is given. A server sets them for its visitors."""

    rerank_depth: int = option(
        20, "How many of the best shots get a second look.", "N", ge=1, le=MOST_JUDGED
    )
    rerank_pictures: int = option(
        1, "How many pictures of each shot the second look sees.", "N", ge=1, le=8
    )
    rerank_seconds: float = option(
        120, "After so long a second look gives up, and the first order stands.", "S", gt=0, le=1e6
    )


class SearchOptions(SecondLookOptions):
    """How to score the shots, and which to look at. They hold for all the queries of a run too."""

    mode: Mode | None = option(None, "What ranks the shots. By default each model's own choice.")
    models: Annotated[Names, BeforeValidator(_with_weights)] = option(
        (),
        "Search with this model of the store. Several are averaged, by their weights if given.",
        "NAME[=WEIGHT]",
        name="model",
    )
    theta: float | None = option(
        None, "The share of the concept score in the mode fusion, from 0 to 1.", ge=0, le=1
    )
    preset: PresetName | None = option(None, "Search as one of the paper's runs did.")
    exact: bool = option(False, "Scan every shot's whole embedding, however large the store is.")
    plain: bool = option(False, "Do not correct for shots that fit just any sentence.")
    distinct: bool = option(False, "Fold copies and near-copies of a shot into one hit.")
    min_confidence: float | None = option(
        None, "Only shots with at least this confidence, from 0 to 1.", "X", ge=0, le=1
    )
    folders: Names = option((), "Only shots from this folder of the source.", "PATH", name="folder")
    videos: Names = option((), "Only shots of this video.", "ID", name="video")
    after: Date = option(
        None, "Only videos recorded on or after 2019, 2019-02 or 2019-02-12.", "DATE"
    )
    before: Date = option(None, "Only videos recorded before this year, month or day.", "DATE")
    camera: str | None = option(None, "Only videos whose camera's name holds this.", "TEXT")
    place: str | None = option(
        None, "Only videos recorded in this town, region or country.", "TEXT"
    )
    min_length: float | None = option(None, "Only shots of at least so many seconds.", "S", ge=0)
    max_length: float | None = option(None, "Only shots of at most so many seconds.", "S", ge=0)
    orientation: Orientation | None = option(None, "Only videos of this shape.")
    text: bool | None = option(
        None,
        "Also find the query in what is said and written, and in names. By default a search does, "
        "unless it is given a mode, theta or preset, and a run does not.",
    )
    rerank: Annotated[str | None, BeforeValidator(_as_text)] = option(
        None,
        "Take a second look at the best shots with smolvlm2, an encoder, a model of the store, or "
        "MODEL@ADDRESS of an OpenAI-compatible server.",
        "MODEL",
    )
    fuse_weight: float = option(
        0.5, "The share of the outside scores that are fused in, from 0 to 1.", "W", ge=0, le=1
    )

    @model_validator(mode="after")
    def _check_theta(self) -> Self:
        if self.theta is not None and self.mode not in (None, "fusion"):
            raise InputError(f"theta is for the mode fusion, not {self.mode}.")
        return self


class SearchRequest(SearchOptions):
    query: str = option("", "Sentences, which AND, OR and NOT may join.", "QUERY", name="q")
    k: int = option(10, "How many shots to list.", "N", ge=1, le=MOST_HITS)
    offset: int = option(0, "Pass over this many of the best shots.", "N", ge=0, le=MOST_HITS)
    said: str | None = option(None, "Only shots in which this is said or subtitled.", "TEXT")
    written: str | None = option(None, "Only shots that have this text on screen.", "TEXT")
    like: Shots = option(
        None, "Find shots that look like the one with this id.", "SHOT", validate_default=True
    )
    unlike: Shots = option((), "Leave this shot out, and move those like it down.", "SHOT")
    picture: Annotated[Path | bytes | None, BeforeValidator(_file_or_content)] = option(
        None, "Find shots that look like this picture.", "FILE"
    )
    vector: Array = option(
        None, "Find shots whose embeddings are near this vector, in a .npy file.", "FILE"
    )
    fuse: Annotated[Path | bytes | dict[str, float] | None, BeforeValidator(_as_scores)] = option(
        None, "Fuse in these scores: a .npy file with one for each shot.", "FILE"
    )
    add: Names = option((), "Put this concept into the query.", "CONCEPT")
    drop: Names = option((), "Take this concept out of the query.", "CONCEPT")
    negate: Names = option((), "Count this concept against a shot.", "CONCEPT")
    concepts: Names = option(
        (), "Only shots in which this concept was found.", "CONCEPT", name="concept"
    )
    then: str | None = option(None, "A query for a later shot of the same video.", "QUERY")
    within: float = option(
        10.0, "How soon after the first that later shot starts.", "SECONDS", ge=0, le=MOST_WITHIN
    )
    per_video: int | None = option(
        None, "Group the hits by video, and keep this many of each.", "N", ge=1, le=MOST_HITS
    )

    @model_validator(mode="after")
    def _check_example(self) -> Self:
        if self.vector is not None and (self.like or self.unlike or self.picture is not None):
            raise InputError("Search by a vector or by an example, not by both.")
        if self.min_confidence and not (self.vector is None and self.fuse is None):
            raise InputError("A search with your own vector or scores has no confidence to filter.")
        return self

    @property
    def uses_text(self) -> bool:
        is_plain = self.mode is None and self.theta is None and self.preset is None
        return is_plain if self.text is None else self.text

    @property
    def has_example(self) -> bool:
        return bool(self.like) or self.picture is not None or self.vector is not None
