"""What browsing returns. The field names are the keys of the JSON."""

from dataclasses import dataclass
from typing import Literal

from shotseek.pipeline.common.results import Hit


@dataclass(frozen=True)
class FolderEntry:
    """A folder or a video, in a `FolderListing`.

    Attributes:
        kind: `folder` or `video`.
        name: The folder's path under the source, or the video's id.
        videos: How many videos lie in it or below it, which for a video is 1.
        shots: How many shots they have.
        seconds: How long they last together.
        cover: A shot from its middle, whose thumbnail stands for it.
    """

    kind: Literal["folder", "video"]
    name: str
    videos: int
    shots: int
    seconds: float
    cover: Hit


@dataclass(frozen=True)
class FolderListing:
    """What one folder of the source holds.

    Attributes:
        folder: Its path under the source, which is empty for the top.
        videos: How many videos lie in it or below it.
        shots: How many shots they have.
        seconds: How long they last together.
        total: How many entries it has, on all pages.
        entries: Its folders and then its videos, by name. A folder that holds a single video is
            listed as that video.
    """

    folder: str
    videos: int
    shots: int
    seconds: float
    total: int
    entries: list[FolderEntry]


@dataclass(frozen=True)
class TimedScore:
    """How well a shot, or a part of one, fits a query.

    Attributes:
        shot: The shot's id.
        start: In seconds from the video's first frame. None for an imported shot with no video.
        end: Likewise.
        score: As for a `Hit`.
    """

    shot: str
    start: float | None
    end: float | None
    score: float


@dataclass(frozen=True)
class VideoScores:
    """A query's scores along one video.

    Attributes:
        video: The video's id.
        generation: The number of the store's generation that was searched.
        best: The score of the best shot in the whole store, to compare these with.
        shots: All its shots, in time order, with the scores that a search gives them.
        parts: The parts of its long shots, in time order, scored by their pictures alone.
    """

    video: str
    generation: int
    best: float
    shots: list[TimedScore]
    parts: list[TimedScore]
