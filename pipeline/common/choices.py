"""The words that options choose from."""

from collections.abc import Collection
from typing import Literal

from shotseek.pipeline.common.errors import InputError

Decoder = Literal["pyav", "decord"]
Mode = Literal["fusion", "embedding", "concept"]
Recipe = Literal["dual-encoding", "dual-task", "phrase", "unlikelihood", "pretrained"]
Rows = Literal["frames", "shots"]
Sampling = Literal["adaptive", "full"]
SizeName = Literal["paper", "small"]
ShotMode = Literal["auto", "msb", "detect", "whole"]


def check_choice(what: str, value: str, allowed: Collection[str]) -> None:
    if value not in allowed:
        raise InputError(f"There is no {what} {value!r}; choose from {', '.join(allowed)}.")
