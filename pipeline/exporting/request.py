"""How shots are exported, apart from where to."""

import re
from fractions import Fraction
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.options import Request, option
from shotseek.pipeline.exporting.addresses import readings
from shotseek.pipeline.exporting.formats import REEL
from shotseek.pipeline.exporting.rates import TIMELINE_RATES, rate_name

MOST_HANDLE_SECONDS = 3600
LEAST_SIDE, MOST_SIDE = 16, 8192
RATE_NAMES = ", ".join(map(rate_name, TIMELINE_RATES))


def _nearest_rate(given: float) -> Fraction:
    return min(TIMELINE_RATES, key=lambda each: abs(each - given))


def _known_rate(given: float | None) -> float | None:
    if given is not None and not abs(_nearest_rate(given) - given) < 0.005:  # so 23.98 will do
        raise InputError(f"A timeline's rate is one of {RATE_NAMES}, not {given:g}.")
    return given


def _sides(size: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,5})\s*[xX:]\s*(\d{1,5})\s*", size)
    width, height = map(int, match.groups()) if match else (0, 0)
    if not all(LEAST_SIDE <= side <= MOST_SIDE and side % 2 == 0 for side in (width, height)):
        raise InputError(
            f"A size is two even numbers from {LEAST_SIDE} to {MOST_SIDE:,}, "
            f"as in 1920x1080, not {size!r}."
        )
    return width, height


def _known_size(size: str | None) -> str | None:
    return size and "{}x{}".format(*_sides(size))


def _readable_roots(roots: tuple[str, ...]) -> tuple[str, ...]:
    for root in roots:
        if not readings(root):
            raise InputError(
                "A media root is FROM=TO, with a whole path on either side, "
                f"as in /videos=/Volumes/Media, not {root!r}."
            )
    return roots


Roots = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda roots: [roots] if isinstance(roots, str) else roots),
    AfterValidator(_readable_roots),
]


class ExportOptions(Request):
    handles: float = option(
        0.0,
        "Seconds to add before and after each shot, as far as its video goes.",
        "S",
        ge=0,
        le=MOST_HANDLE_SECONDS,
    )
    media_root: Roots = option(
        (), "Name the videos under the folder FROM as if they lay under TO.", "FROM=TO"
    )
    rate: Annotated[float | None, AfterValidator(_known_rate)] = option(
        None, "The frame rate of a timeline or a reel. By default that of most footage.", "FPS"
    )
    size: Annotated[str | None, AfterValidator(_known_size)] = option(
        None, "The picture size of a timeline or a reel. By default that of most footage.", "WxH"
    )
    marker: str | None = option(
        None, "What a timeline's markers say of shots with no query of their own.", "TEXT"
    )
    name: str | None = option(None, "A timeline's name. By default that of its file.", "TEXT")
    burn_in: bool = option(False, "Show each frame's file and timecode in a reel.")
    topic: str = option("1", "A TREC run's first column.")
    tag: str = option("shotseek", "A TREC run's last column.")

    @property
    def exact_rate(self) -> Fraction | None:
        return _nearest_rate(self.rate) if self.rate else None

    @property
    def sides(self) -> tuple[int, int] | None:
        return _sides(self.size) if self.size else None

    def check_fits(self, format: str) -> None:
        if self.burn_in and format != REEL:
            raise InputError("Only a reel has burnt-in text: export to a name that ends in .mp4.")


class ExportRequest(ExportOptions):
    overwrite: bool = option(False, "Replace files of the same name.")
