"""What the writer of a format is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from shotseek.pipeline.common.results import Hit
from shotseek.pipeline.exporting.stopping import Check
from shotseek.pipeline.exporting.video_files import VideoFiles
from shotseek.pipeline.formats.hit_tables import further_text


@dataclass(frozen=True)
class Selection:
    hits: Sequence[Hit]
    video_files: VideoFiles  # finds a hit's file, and says so if that has changed
    out: Path  # the name that the export will have
    topic: str
    tag: str
    check: Check  # long work calls it often; it raises once the export is no longer wanted

    def note_of(self, hit: Hit) -> str:
        """A hit gets one from `annotated(hit, {"note": ..., "query": ...})`."""
        return further_text(hit, "note")

    def query_of(self, hit: Hit) -> str:
        return further_text(hit, "query")
