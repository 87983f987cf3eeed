"""The shots of a generation. Their order here is the row order of every index."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import zarr
from numpy.typing import NDArray

from shotseek.pipeline.common.digests import Keys
from shotseek.pipeline.store.seals import reading
from shotseek.pipeline.store.segments import read_array, write_list

UNREADABLE = "unreadable"  # in place of a content key
# In a shorter shot an event of 3 s shows in the mean, and a part would often win by chance.
LONG_SECONDS = 15


@dataclass(frozen=True)
class Video:
    id: str
    path: str | None = None  # see origin.py; None while its shots are only imported ids
    title: str | None = None
    key: str | None = None  # see `content_key`; None with no file, and in generations of format 1
    # The content keys of its subtitle files, by their names.
    sidecars: dict[str, str] = field(default_factory=dict, hash=False)


def content_key(sha256: str) -> str:
    """Names a video by its file's bytes alone, wherever it lies and however it is cut."""
    return sha256[:16]


def load_videos(folder: Path) -> list[Video]:
    with reading(folder / "videos.json"):
        return [Video(**each) for each in json.loads((folder / "videos.json").read_bytes())]


@dataclass(frozen=True, eq=False)
class Parts:
    """The stretches of long shots that are scored on their own, in the order of their shots."""

    keys: Keys
    shot_of: NDArray[np.int32]  # a row of the table
    starts: NDArray[np.float64]  # shares of the shot, from 0 to 1
    ends: NDArray[np.float64]

    @classmethod
    def none(cls) -> "Parts":
        return cls(np.empty(0, np.uint64), np.empty(0, np.int32), np.empty(0), np.empty(0))

    def __len__(self) -> int:
        return len(self.keys)


@dataclass(frozen=True, eq=False)
class ShotTable:
    videos: list[Video]
    ids: list[str]
    keys: Keys  # find a shot's rows in any column
    video_of: NDArray[np.int32]  # an index into `videos`
    starts: NDArray[np.float64]  # seconds; NaN where the video is unknown
    ends: NDArray[np.float64]
    parts: Parts = field(default_factory=Parts.none)

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def index_keys(self) -> Keys:
        """An index has a row for each shot, and after those one for each part."""
        return np.concatenate([self.keys, self.parts.keys])

    @cached_property
    def index_shots(self) -> NDArray[np.int32]:
        """The shot that each row of an index belongs to."""
        return np.concatenate([np.arange(len(self), dtype=np.int32), self.parts.shot_of])

    def _arrays(self) -> dict[str, NDArray]:
        own = {name: getattr(self, name) for name in ("keys", "video_of", "starts", "ends")}
        parts = {f"part_{name}": array for name, array in vars(self.parts).items()}
        return own | parts if len(self.parts) else own

    def digest(self) -> str:
        digest = hashlib.sha256(
            json.dumps([[vars(each) for each in self.videos], self.ids]).encode()
        )
        for array in self._arrays().values():
            digest.update(array.tobytes())
        return digest.hexdigest()

    def save(self, folder: Path) -> None:
        zarr.create_group(group := folder / "shots")
        write_list(group, "ids", self.ids)
        for name, array in self._arrays().items():
            write_list(group, name, array)
        (folder / "videos.json").write_text(json.dumps([asdict(each) for each in self.videos]))

    @classmethod
    def load(cls, folder: Path) -> "ShotTable":
        ids, keys, video_of, starts, ends = (
            read_array(folder / "shots", name)
            for name in ("ids", "keys", "video_of", "starts", "ends")
        )
        table = cls(load_videos(folder), ids.tolist(), keys, video_of, starts, ends)
        if not (folder / "shots" / "part_keys").exists():
            return table
        parts = (read_array(folder / "shots", f"part_{each.name}") for each in fields(Parts))
        return replace(table, parts=Parts(*parts))
