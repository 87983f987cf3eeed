"""The route that sends shots as a file."""

import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from pipeline.exporting.formats import ExportFormat
from shotseek.web.needs import Store, in_turn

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


@router.post(
    "/export",
    response_class=Response,
    responses={200: {"content": {media_type: {} for _, media_type in FILES.values()}}},
    dependencies=[in_turn("exporting")],
)
def export(picks: Picks, store: Store, scratch: Annotated[Path, Depends(_scratch)]) -> Response:
    """What `shotseek export` writes. Clips come in a ZIP file."""
    name, media_type = FILES[picks.format]
    hits = [replace(store.shot(pick.shot), score=pick.score) for pick in picks.hits]
    if picks.format == "clips":
        clips = store.export(hits, scratch / "clips", "clips").files
        with zipfile.ZipFile(scratch / name, "w") as archive:
            for clip in map(Path, clips):
                archive.write(clip, clip.name)
                clip.unlink()
    else:
        store.export(hits, scratch / name, picks.format, topic=picks.topic, tag=picks.tag)
    return FileResponse(scratch / name, media_type=media_type, filename=name)
