"""The file that a shot came from, if it is still the one that was indexed."""

import os
from contextlib import suppress
from pathlib import Path

from shotseek.extractors.frames import Span
from shotseek.extractors.remote import RemotePath, locate
from shotseek.pipeline.common.errors import NotFoundError
from shotseek.pipeline.common.results import Hit
from shotseek.pipeline.formats.references import ROUNDING
from shotseek.pipeline.search.shot_lookup import ShotLookup
from shotseek.pipeline.sources import drives


def _is_readable(path: Path) -> bool:
    with suppress(OSError):
        return path.is_file() and (isinstance(path, RemotePath) or os.access(path, os.R_OK))
    return False


class VideoFiles:
    """Its hits are of this generation, as `resolve` gives them."""

    def __init__(self, shots: ShotLookup) -> None:
        self.shots = shots
        self._lengths: dict[Path, float] = {}

    def file(self, hit: Hit) -> Path:
        if not hit.path:
            raise NotFoundError(f"{hit.shot} was imported without its video.")
        table, row, path = self.shots.table, self.shots.row(hit.shot), locate(hit.path)
        is_readable = _is_readable(path)
        if is_readable and self.shots.keys.is_content_of(row, path):
            return path
        source = self.shots.origin.source_of(table.videos[table.video_of[row]].path or "")
        trouble = drives.trouble_with(source, self.shots.origin.sources)
        if is_readable and not trouble:
            raise NotFoundError(f"{path} has changed since it was indexed: run `shotseek index`.")
        raise NotFoundError(
            f"The video is offline: it is not at {hit.path}, or cannot be read. "
            + (
                drives.advice(source, trouble)
                if trouble
                else "If it has moved, run `shotseek index`."
            )
        )

    def locate(self, hit: Hit) -> tuple[Path, Span]:
        """A time that is the shot's own gets back the digits that rounding took."""
        path, table, row = self.file(hit), self.shots.table, self.shots.row(hit.shot)
        start, end = (
            exact if given is None or abs(given - exact) <= ROUNDING else given
            for given, exact in ((hit.start, table.starts[row]), (hit.end, table.ends[row]))
        )
        return path, Span(float(start), float(end))

    def content_name(self, hit: Hit) -> str:
        """For caches. Where the video's key is not known, the shot's own stands in."""
        return hit.key or str(self.shots.table.keys[self.shots.row(hit.shot)])

    def seconds(self, hit: Hit) -> float:
        """The length of its video, whose last shot may be followed by black."""
        from shotseek.extractors.decoders.containers import stated_seconds
        from shotseek.pipeline.exporting.footage import open_footage

        if (path := self.file(hit)) not in self._lengths:
            with open_footage(path) as footage:
                self._lengths[path] = footage.seconds or stated_seconds(path)
        return max(self._lengths[path], self.shots.last_end(hit.shot))
