"""The shots of a generation. Their order here is the row order of every index."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import zarr
from numpy.typing import NDArray

from pipeline.digests import Keys
from pipeline.store.seals import reading
from pipeline.store.segments import read_array, write_list


@dataclass(frozen=True)
class Video:
    id: str
    path: str | None = None  # under the source; None while its shots are only imported ids
    title: str | None = None
    key: str | None = None  # see `content_key`; None with no file, and in generations of format 1


def content_key(sha256: str) -> str:
    """Names a video by its file's bytes alone, wherever it lies and however it is cut."""
    return sha256[:16]


def load_videos(folder: Path) -> list[Video]:
    with reading(folder / "videos.json"):
        return [Video(**each) for each in json.loads((folder / "videos.json").read_bytes())]


@dataclass(frozen=True, eq=False)
class ShotTable:
    videos: list[Video]
    ids: list[str]
    keys: Keys  # find a shot's rows in any column
    video_of: NDArray[np.int32]  # an index into `videos`
    starts: NDArray[np.float64]  # seconds; NaN where the video is unknown
    ends: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.ids)

    def _arrays(self) -> dict[str, NDArray]:
        return {name: getattr(self, name) for name in ("keys", "video_of", "starts", "ends")}

    def digest(self) -> str:
        digest = hashlib.sha256(
            json.dumps([[vars(each) for each in self.videos], self.ids]).encode()
        )
        for array in self._arrays().values():
            digest.update(array.tobytes())
        return digest.hexdigest()

    def save(self, folder: Path) -> None:
        group = zarr.create_group(folder / "shots")
        write_list(group, "ids", self.ids)
        for name, array in self._arrays().items():
            write_list(group, name, array)
        (folder / "videos.json").write_text(json.dumps([asdict(each) for each in self.videos]))

    @classmethod
    def load(cls, folder: Path) -> "ShotTable":
        ids, *arrays = (
            read_array(folder / "shots", name)
            for name in ("ids", "keys", "video_of", "starts", "ends")
        )
        return cls(load_videos(folder), ids.tolist(), *arrays)
