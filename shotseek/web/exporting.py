"""The routes that take picks: to see what has become of them, and to send them as a file."""

import re
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Event
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from shotseek.api.opened import OpenStore
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.results import Hit, Part
from shotseek.pipeline.exporting.formats import CLIPS, FORMAT_NAMES, FORMATS, REEL
from shotseek.pipeline.exporting.meter import OnProgress
from shotseek.pipeline.exporting.request import ExportOptions
from shotseek.pipeline.formats.hit_tables import annotated, further_keys
from shotseek.pipeline.formats.references import KEY
from shotseek.web.answers import answer, as_json
from shotseek.web.dependencies import Store, in_turn
from shotseek.web.leaving import while_wanted

MOST_SHOTS = 1000
MOST_LETTERS, MOST_QUERY_LETTERS = 200, 2000
MOST_NOTES = 5  # proxies refuse a long header
MOST_BYTES = 3_000_000  # of a body: parsed, it takes up to 30 times as much
FILES = {name: (each.suffixes[0], each.media_type) for name, each in FORMATS.items()}
FILES[CLIPS] = ".zip", "application/zip"

router = APIRouter(max_body_size=MOST_BYTES)
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Ticket = Annotated[str, Field(max_length=100)]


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


class Wanted(Picks, ExportOptions):
    """A search's whole answer will do, with a format added."""

    model_config = ConfigDict(extra="ignore", defer_build=False)

    format: Literal[FORMAT_NAMES]  # type: ignore[valid-type]
    query: str | None = Field(None, description="It stands in for `marker`")
    ticket: Ticket | None = Field(None, description="Made up by the client, to ask for progress")

    @field_validator("topic", "tag", "marker", "name", "query")
    @classmethod
    def _is_short(cls, text: str | None, info: ValidationInfo) -> str | None:
        """Some are written once for each shot."""
        most = MOST_QUERY_LETTERS if info.field_name in ("marker", "query") else MOST_LETTERS
        if len(text or "") > most:
            raise ValueError(f"it is longer than {most:,} characters")
        return text

    @property
    def options(self) -> dict[str, Any]:
        given = {name: getattr(self, name) for name in ExportOptions.model_fields}
        return given | {"marker": self.marker or self.query}

    def file_name(self, suffix: str) -> str:
        plain = re.sub(r"[^\w.,()' -]+", "_", self.name or "").strip(" .")
        return (plain or "shots") + suffix


def _scratch() -> Iterator[Path]:
    """Gone once the answer is sent, or the client has left."""
    with tempfile.TemporaryDirectory(prefix="shotseek-") as folder:
        yield Path(folder)


def _write(
    wanted: Wanted, store: OpenStore, scratch: Path, alone: bool, tell: OnProgress, left: Event
) -> Response:
    """With `alone`, a single clip is sent as it is."""
    hits = [pick.in_store(store) for pick in wanted.hits]
    suffix, media_type = FILES[wanted.format]
    file, name = scratch / f"shots{suffix}", wanted.file_name(suffix)
    out = scratch / "clips" if wanted.format == CLIPS else file
    made = store.export(hits, out, wanted.format, stop=left, on_progress=tell, **wanted.options)
    if made.sources and alone and len(made.files) == 1:
        file, media_type = Path(made.files[0]), FILES[REEL][1]
        name = file.name.partition("_")[2]  # less its rank
    elif made.sources:
        with zipfile.ZipFile(file, "w") as archive:
            for each in map(Path, [*made.files, made.sources]):
                archive.write(each, each.name)
                each.unlink()
    notes = {"shotseek-notes": as_json(made.notes[:MOST_NOTES])} if made.notes else {}
    return FileResponse(file, headers=notes, media_type=media_type, filename=name)


@router.post(
    "/export",
    response_class=Response,
    responses={200: {"content": {media_type: {} for _, media_type in FILES.values()}}},
)
async def export(
    wanted: Wanted, request: Request, store: Store, scratch: Annotated[Path, Depends(_scratch)]
) -> Response:
    """What `shotseek export` writes. The header `Shotseek-Notes` lists its notes, in JSON.

    Clips come in a ZIP file. A single one comes as it is if the header `Accept` names video/mp4.
    """
    # These may take an hour, which no table should wait for.
    kind = "cutting" if wanted.format in (CLIPS, REEL) else "exporting"
    alone = "video/mp4" in request.headers.get("accept", "")
    shares, ticket = request.app.state.export_shares, wanted.ticket or object()
    work = partial(_write, wanted, store, scratch, alone, partial(shares.__setitem__, ticket))
    try:
        return await while_wanted(request, kind, work)
    finally:
        shares.pop(ticket, None)


@dataclass(frozen=True)
class ExportProgress:
    share: float | None  # from 0 to 1; None until cutting starts, and once the export has ended


@router.get("/export/progress", response_model=ExportProgress)
async def export_progress(request: Request, ticket: Annotated[Ticket, Query()]) -> Response:
    """How far the reel or the clips with that `ticket` have come."""
    return answer(ExportProgress(request.app.state.export_shares.get(ticket)))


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
