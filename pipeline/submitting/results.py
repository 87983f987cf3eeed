"""What DRES says. The field names are the keys of `dres --json`."""

from dataclasses import dataclass
from typing import Literal

from shotseek.pipeline.common.errors import ShotseekError


class DresError(ShotseekError):
    """DRES cannot be reached, or has refused a login or a submission."""


@dataclass(frozen=True)
class DresEvaluation:
    """A competition or a practice run on a DRES server.

    Attributes:
        id: DRES's id for it.
        name: Its name.
        active: Whether it has started and not yet ended.
        task: The name of its current task, or None.
    """

    id: str
    name: str
    active: bool
    task: str | None


@dataclass(frozen=True)
class DresVerdict:
    """What became of a submission that DRES accepted.

    Attributes:
        verdict: `correct`, `wrong`, `pending` until a judge has seen it, or `undecidable`.
        evaluation: The name of the evaluation that it went to.
        item: The name of the media item that was sent. None for a text.
        start: The time that was sent, in milliseconds. None for a text.
        end: Likewise. For a frame it is the same as `start`.
        text: The text that was sent, or None.
    """

    verdict: Literal["correct", "wrong", "pending", "undecidable"]
    evaluation: str
    item: str | None = None
    start: int | None = None
    end: int | None = None
    text: str | None = None
