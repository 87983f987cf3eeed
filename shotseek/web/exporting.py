"""The route that sends shots as a file."""

import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from pipeline.exporting.formats import ExportFormat
from shotseek.opened import OpenStore
from shotseek.web.needs import Store, turn

MOST_SHOTS = 1000
FILES: dict[ExportFormat, tuple[str, str]] = {
    "csv": ("shots.csv", "text/csv"),
    "json": ("shots.json", "application/json"),
    "trec": ("shots.run", "text/plain"),
    "otio": ("shots.otio", "application/octet-stream"),
    "clips": ("shots.zip", "application/zip"),
    "sheet": ("shots.jpg", "image/jpeg"),
}

router = APIRouter()


class Pick(BaseModel):
    """A search's hit will do. Its other fields are ignored."""

    shot: str
    score: float = Field(0.0, allow_inf_nan=False)


class Picks(BaseModel):
    format: ExportFormat
    hits: list[Pick] = Field(min_length=1, max_length=MOST_SHOTS)
    topic: str = Field("1", max_length=200, description="A TREC run's first column")
    tag: str = Field("shotseek", max_length=200, description="A TREC run's last column")


def _scratch() -> Iterator[Path]:
    """Gone once the answer is sent, or the client has left."""
    with tempfile.TemporaryDirectory(prefix="shotseek-") as folder:
        yield Path(folder)


def _write(picks: Picks, store: OpenStore, file: Path) -> None:
    hits = [replace(store.shot(pick.shot), score=pick.score) for pick in picks.hits]
    if picks.format == "clips":
        clips = store.export(hits, file.with_name("clips"), "clips").files
        with zipfile.ZipFile(file, "w") as archive:
            for clip in map(Path, clips):
                archive.write(clip, clip.name)
                clip.unlink()
    else:
        store.export(hits, file, picks.format, topic=picks.topic, tag=picks.tag)


@router.post(
    "/export",
    response_class=Response,
    responses={200: {"content": {media_type: {} for _, media_type in FILES.values()}}},
)
async def export(
    picks: Picks, request: Request, store: Store, scratch: Annotated[Path, Depends(_scratch)]
) -> Response:
    """What `shotseek export` writes. Clips come in a ZIP file."""
    name, media_type = FILES[picks.format]
    # Clips may take an hour, which no table should wait for.
    async with turn(request, "cutting" if picks.format == "clips" else "exporting"):
        await run_in_threadpool(_write, picks, store, scratch / name)
    return FileResponse(scratch / name, media_type=media_type, filename=name)
