"""What the stages hand to a worker."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from shotseek.extractors.backbones.catalogue import Backbone
from shotseek.extractors.frames import Span
from shotseek.pipeline.common.digests import Keys
from shotseek.pipeline.sources.collection import SourceVideo
from shotseek.pipeline.store.columns import ColumnSpec


@dataclass(frozen=True, eq=False)
class VideoShots:
    spans: Sequence[Span]
    ids: list[str]
    keys: Keys


@dataclass(frozen=True)
class Work:
    video: SourceVideo
    shots: VideoShots | None  # None if they are yet to be found
    seconds: float
    held: dict[ColumnSpec, set[int]] = field(default_factory=dict)  # the shots that a column has


@dataclass(frozen=True)
class Batch:
    """Whole videos that lack the same columns."""

    columns: tuple[ColumnSpec, ...]
    work: tuple[Work, ...]
    backbones: tuple[Backbone, ...]  # of the feature columns

    @property
    def is_text(self) -> bool:
        """Then it has one column, of speech or of text on screen."""
        return self.columns[0].kind == "text"

    @property
    def seconds(self) -> float:
        return sum(each.seconds for each in self.work)
