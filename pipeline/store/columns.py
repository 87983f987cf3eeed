"""What produced some stored data. Equal specs give interchangeable rows."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal

from shotseek.pipeline.common.digests import fingerprint


@dataclass(frozen=True)
class ColumnSpec:
    name: str
    kind: Literal["features", "model", "catalogue", "text"]
    width: int
    dtype: str
    # Everything that changes what the values mean, and nothing about where they were computed.
    recipe: dict[str, Any] = field(default_factory=dict, hash=False)

    @cached_property
    def id(self) -> str:
        return f"{self.name}-{fingerprint(asdict(self))}"

    def differences(self, other: "ColumnSpec") -> list[str]:
        """What is `other`'s that is not ours, in words."""
        ours, theirs = ({"width": each.width, **each.recipe} for each in (self, other))
        return [
            f"{key} is {_brief(theirs.get(key))}, not {_brief(ours.get(key))}"
            for key in sorted(ours.keys() | theirs.keys())
            if ours.get(key) != theirs.get(key)
        ]


def _brief(value: object) -> str:
    text = str(value)
    return text[:12] if len(text) == 64 else text  # a hash is known by its start


# A row of start and end for each shot that decoding found, by the key of its video. This column
# has whole files, and what format 1 detected. Each later detector has its own, of the same name.
SPANS = ColumnSpec("spans", "catalogue", 2, "float64")
# The bytes of a JPEG for each shot.
THUMBNAILS = ColumnSpec("thumbnails", "catalogue", 1, "uint8")
# No rows: its keys and ids list the shots that an import made before their videos were known.
IMPORTED_SHOTS = ColumnSpec("imported-shots", "catalogue", 1, "uint8")
# For a video's shot that turned out to be an imported one, the key that it took over.
ADOPTED_KEYS = ColumnSpec("adopted-keys", "catalogue", 1, "uint64")
