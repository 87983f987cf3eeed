"""The words that options choose from."""

from collections.abc import Collection
from typing import Literal

from pipeline.errors import InputError

Decoder = Literal["pyav", "decord"]
Mode = Literal["fusion", "embedding", "concept"]
Rows = Literal["frames", "shots"]
ShotMode = Literal["auto", "msb", "detect", "whole"]


def check_choice(what: str, value: str, allowed: Collection[str]) -> None:
    if value not in allowed:
        raise InputError(f"There is no {what} {value!r}; choose from {', '.join(allowed)}.")
