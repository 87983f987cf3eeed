"""The options of `shotseek run`."""

import os
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.options import REQUIRED, AbsolutePath, OptionalPath, option
from shotseek.pipeline.common.paths import absolute
from shotseek.pipeline.formats.given import given_run
from shotseek.pipeline.formats.runs import RunScores
from shotseek.pipeline.formats.submission import RunAttributes
from shotseek.pipeline.formats.trec import RUN_LENGTH, RunFormat
from shotseek.pipeline.search.presets import PRESETS
from shotseek.pipeline.search.request import MOST_HITS, Array, SearchOptions


def _file_or_scores(run: Any) -> Any:
    if isinstance(run, str | os.PathLike) and "\n" not in str(run):
        return absolute(run)
    return None if run is None else given_run(run, "fuse")


class RunRequest(RunAttributes, SearchOptions):
    topics: AbsolutePath = option(REQUIRED, "A file with a number and a query a line.", "TOPICS")
    k: int = option(RUN_LENGTH, "How many shots to list for each topic.", "N", ge=1, le=MOST_HITS)
    format: RunFormat = option("trec", "TREC's columns, or the XML that NIST takes.")
    tag: str = option("shotseek", "The run's name, in its last column.")
    manual: OptionalPath = option(
        None, "A file with rewritten queries for some or all of the topics.", "FILE"
    )
    vectors: Array = option(
        None, "Search by these in place of the queries: a .npy file with a row a topic.", "FILE"
    )
    fuse: Annotated[Path | RunScores | None, BeforeValidator(_file_or_scores)] = option(
        None, "Fuse each topic's scores with those of this run.", "RUN"
    )

    @model_validator(mode="after")
    def _check_run(self) -> Self:
        if self.format == "xml" and self.k > RUN_LENGTH:
            raise InputError(
                f"NIST's XML holds at most {RUN_LENGTH:,} shots a topic, not {self.k:,}."
            )
        if self.vectors is not None and self.manual:
            raise InputError("A run searches by vectors or by manual queries, not by both.")
        if not self.tag:
            raise InputError("A run's tag cannot be empty.")
        if self.manual and self.run_class == "F":
            raise InputError("A run with manual queries is of class M, not F.")
        if not (self.tag if self.pid is None else self.pid).strip():
            raise InputError("A run's pid cannot be empty.")
        return self

    @property
    def attributes(self) -> RunAttributes:
        """Those that were not given follow from the other options."""
        preset = PRESETS[self.preset] if self.preset else None
        implied = {
            "pid": self.pid or self.tag,
            "run_class": self.run_class or ("M" if self.manual else "F"),
            "priority": self.priority or (preset.number if preset else 1),
            "novelty": self.novelty or ("N" if preset and preset.novelty else "C"),
        }
        return self.model_copy(update=implied)
