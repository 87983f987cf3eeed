"""The calls of an open store that show a folder, a video or a shot as a whole."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from threading import Event
from typing import TYPE_CHECKING, Any, TypeVar

from shotseek.pipeline.common.errors import as_shotseek_errors
from shotseek.pipeline.common.options import takes_options
from shotseek.pipeline.common.overviews import FolderListing, VideoScores
from shotseek.pipeline.common.results import Hit, VideoInfo
from shotseek.pipeline.exporting.stopping import stopped_by
from shotseek.pipeline.search.request import SearchRequest

if TYPE_CHECKING:
    from shotseek.pipeline.exporting.video_files import VideoFiles
    from shotseek.pipeline.search.searcher import Searcher
    from shotseek.pipeline.search.shot_lookup import ShotLookup

Made = TypeVar("Made")


class Overviews(ABC):
    """A part of `OpenStore`."""

    @abstractmethod
    def _once(self, name: str, make: Callable[[], Made]) -> Made: ...

    @property
    @abstractmethod
    def _shots(self) -> "ShotLookup": ...

    @property
    @abstractmethod
    def _video_files(self) -> "VideoFiles": ...

    @property
    @abstractmethod
    def _searcher(self) -> "Searcher": ...

    @as_shotseek_errors()
    def browse(self, folder: str = "", offset: int = 0, limit: int | None = None) -> FolderListing:
        """List the folders and videos in one folder of the source, as the store knows them.

        Args:
            folder: Its path, whole or under the source. By default the top.
            offset: How many entries to pass over.
            limit: How many of the rest to list at most.
        """
        from shotseek.pipeline.search.archive import Archive

        return self._once("archive", lambda: Archive(self._shots)).listing(folder, offset, limit)

    @as_shotseek_errors()
    def video(self, video: str) -> VideoInfo:
        """Look up one video.

        Args:
            video: Its id or path.
        """
        return self._shots.video_info(self._shots.video_number(video))

    @takes_options(SearchRequest)
    @as_shotseek_errors()
    def scores_along(self, video: str, query: str = "", **options: Any) -> VideoScores:
        """Score all of one video for a query, as in `scores_along("home", "a dog")`.

        The options are those of `search`. Those that filter or order its list have no effect.

        Args:
            video: Its id or path.
        """
        from shotseek.pipeline.search.along import scores_along

        number, request = self._shots.video_number(video), SearchRequest.of(query=query, **options)
        return scores_along(self._shots, number, self._searcher.retrieve(request).first)

    @as_shotseek_errors()
    def skim(self, id: Hit | str, *, stop: Event | None = None) -> bytes:
        """Give a JPEG of eight small pictures from across a shot, side by side.

        They are read from the source and cached. A shot that would take much decoding is refused.

        Args:
            id: A shot's id, a hit, or a hit's `reference`.
            stop: If another thread sets it, the work ends with an error.
        """
        from shotseek.pipeline.exporting.resolving import resolve
        from shotseek.pipeline.exporting.skims import skim

        return skim(self._video_files, resolve(self._video_files, id), stopped_by(stop))
