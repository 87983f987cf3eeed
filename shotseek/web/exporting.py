"""The routes that take picks: to see what has become of them, and to send them as a file."""

import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Event
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, ConfigDict, Field

from shotseek.api.opened import OpenStore
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.results import Hit, Part
from shotseek.pipeline.exporting.formats import CLIPS, FORMAT_NAMES, FORMATS
from shotseek.pipeline.formats.hit_tables import annotated, further_keys
from shotseek.pipeline.formats.references import KEY
from shotseek.web.answers import answer
from shotseek.web.dependencies import Store, in_turn
from shotseek.web.leaving import while_wanted

MOST_SHOTS = 1000
MOST_BYTES = 3_000_000  # of a body: parsed, it takes up to 30 times as much
FILES = {name: (f"shots{each.suffixes[0]}", each.media_type) for name, each in FORMATS.items()}
FILES[CLIPS] = "shots.zip", "application/zip"

router = APIRouter(max_body_size=MOST_BYTES)
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class PickedPart(BaseModel):
    start: Seconds
    end: Seconds


class Pick(BaseModel):
    """A search's hit will do. Fields that no hit has are kept, as further columns."""

    model_config = ConfigDict(extra="allow")

    shot: str
    key: str | None = Field(None, pattern=f"^{KEY}$", description="Of the video's content")
    start: Seconds | None = None
    end: Seconds | None = None
    score: float = Field(0.0, allow_inf_nan=False)
    part: PickedPart | None = None
    path: Any = Field(None, description="With no key, it is checked against the shot's file")

    def in_store(self, store: OpenStore) -> Hit:
        part = Part(self.part.start, self.part.end) if self.part else None
        # Pydantic's `str` refuses a path that is not text, which a search may give.
        path = self.path if isinstance(self.path, str) else None
        times = self.start, self.end
        hit = Hit(self.shot, "", *times, self.score, path, None, key=self.key, part=part)
        return annotated(store.shot(hit), further_keys(self.model_extra or {}))


class Picks(BaseModel):
    hits: list[Pick] = Field(min_length=1, max_length=MOST_SHOTS)


class Wanted(Picks):
    format: Literal[FORMAT_NAMES]  # type: ignore[valid-type]
    topic: str = Field("1", max_length=200, description="A TREC run's first column")
    tag: str = Field("shotseek", max_length=200, description="A TREC run's last column")


def _scratch() -> Iterator[Path]:
    """Gone once the answer is sent, or the client has left."""
    with tempfile.TemporaryDirectory(prefix="shotseek-") as folder:
        yield Path(folder)


def _write(picks: Wanted, store: OpenStore, file: Path, left: Event) -> None:
    hits = [pick.in_store(store) for pick in picks.hits]
    if picks.format == CLIPS:
        clips = store.export(hits, file.with_name("clips"), CLIPS, stop=left).files
        with zipfile.ZipFile(file, "w") as archive:
            for clip in map(Path, clips):
                archive.write(clip, clip.name)
                clip.unlink()
    else:
        store.export(hits, file, picks.format, topic=picks.topic, tag=picks.tag, stop=left)


@router.post(
    "/export",
    response_class=Response,
    responses={200: {"content": {media_type: {} for _, media_type in FILES.values()}}},
)
async def export(
    picks: Wanted, request: Request, store: Store, scratch: Annotated[Path, Depends(_scratch)]
) -> Response:
    """What `shotseek export` writes. Clips come in a ZIP file."""
    name, media_type = FILES[picks.format]
    # Clips may take an hour, which no table should wait for.
    kind = "cutting" if picks.format == CLIPS else "exporting"
    await while_wanted(request, kind, partial(_write, picks, store, scratch / name))
    return FileResponse(scratch / name, media_type=media_type, filename=name)


@dataclass(frozen=True)
class PickState:
    hit: Hit | None  # with the names that its footage has now; None if that is gone
    reason: str | None  # why there is no hit, or else why it cannot be cut


def _state(pick: Pick, store: OpenStore) -> PickState:
    hit = None
    try:
        store.file(hit := pick.in_store(store))
    except InputError as error:
        return PickState(hit, str(error))
    return PickState(hit, None)


@router.post("/picks", response_model=list[PickState], dependencies=[in_turn("exporting")])
def picks(picks: Picks, store: Store) -> Response:
    """What has become of each of the hits, in their order."""
    return answer([_state(pick, store) for pick in picks.hits])
