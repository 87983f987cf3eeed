"""What the writer of a format is given."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from shotseek.pipeline.common.progress import log
from shotseek.pipeline.common.results import Hit
from shotseek.pipeline.exporting.addresses import address, rerooted
from shotseek.pipeline.exporting.handles import with_handles
from shotseek.pipeline.exporting.meter import Meter, OnProgress
from shotseek.pipeline.exporting.request import ExportOptions
from shotseek.pipeline.exporting.stopping import Check
from shotseek.pipeline.exporting.video_files import VideoFiles
from shotseek.pipeline.formats.hit_tables import further_text


@dataclass(frozen=True)
class Selection:
    picks: Sequence[Hit]  # as they were chosen; `hits` has them with their handles
    video_files: VideoFiles  # finds a hit's file, and says so if that has changed
    out: Path  # the name that the export will have
    options: ExportOptions
    check: Check  # long work calls it often; it raises once the export is no longer wanted
    on_progress: OnProgress | None = None
    notes: list[str] = field(default_factory=list)

    @cached_property
    def hits(self) -> list[Hit]:
        return [with_handles(self.video_files, hit, self.options.handles) for hit in self.picks]

    @property
    def name(self) -> str:
        return self.options.name or self.out.stem

    def note_of(self, hit: Hit) -> str:
        """A hit gets one from `annotated(hit, {"note": ..., "query": ...})`."""
        return further_text(hit, "note")

    def query_of(self, hit: Hit) -> str:
        return further_text(hit, "query") or self.options.marker or ""

    def address(self, path: str) -> str:
        """Of a hit's `path`, on the user's own machine."""
        if (roots := self.options.media_root) and not self._is_any_rerooted:
            example = next(hit.path for hit in self.picks if hit.path)
            self.tell(f"No media root holds any of the videos, such as {example}.")
        return address(path, roots)

    @cached_property
    def _is_any_rerooted(self) -> bool:
        return any(rerooted(hit.path, self.options.media_root) for hit in self.picks if hit.path)

    def tell(self, note: str) -> None:
        """Something that the user should know of the result."""
        if note not in self.notes:
            self.notes.append(note)
            log.warning("%s", note)

    def meter(self, title: str, total: float, unit: str) -> Meter:
        return Meter(title, total, unit, self.on_progress)
