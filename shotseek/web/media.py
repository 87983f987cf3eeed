"""The routes that show a shot. Each takes its id, and none a path."""

import os
from dataclasses import dataclass
from email.utils import formatdate
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from pipeline.errors import NotFoundError
from pipeline.search.results import Hit
from shotseek.web import originals
from shotseek.web.answers import answer
from shotseek.web.needs import ShotId, Store, in_turn

NEIGHBOURS = 8  # on either side
RANGES: dict[int | str, dict[str, Any]] = {
    200: {"content": {"video/*": {}}},
    206: {"description": "The bytes that the Range header asked for"},
}

router = APIRouter()


@dataclass(frozen=True)
class ShotView:
    shot: Hit
    neighbours: list[Hit]  # in time order, with the shot itself
    plays: Literal["video", "preview"] | None  # the route that a browser should play it from
    reason: str | None  # why there is none


def _source(hit: Hit) -> Path:
    if hit.path is None or hit.end is None:
        raise NotFoundError("This shot was imported without its video.")
    if not (os.path.isfile(hit.path) and os.access(hit.path, os.R_OK)):
        raise NotFoundError(f"The video is offline: {hit.path} cannot be read.")
    return Path(hit.path)


@router.get("/shot", response_model=ShotView)
def shot(shot: ShotId, store: Store) -> Response:
    """A shot, its neighbours, and how to play it."""
    hit, around = store.shot(shot), store.neighbours(shot, NEIGHBOURS)
    try:
        as_it_is = originals.media_type(_source(hit), hit.end or 0)
    except NotFoundError as error:
        return answer(ShotView(hit, around, None, str(error)))
    return answer(ShotView(hit, around, "video" if as_it_is else "preview", None))


@router.get("/thumbnail", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}})
def thumbnail(shot: ShotId, store: Store) -> Response:
    """From the store, so it needs no source."""
    briefly = {"cache-control": "private, max-age=60"}  # an id may come to mean another shot
    return Response(store.thumbnail(shot), headers=briefly, media_type="image/jpeg")


@router.get("/video", response_class=Response, responses=RANGES)
def video(shot: ShotId, store: Store) -> Response:
    """The whole file that the shot is from."""
    path = _source(store.shot(shot))
    # Never by its name, or a file could be served as a page.
    return FileResponse(path, media_type=originals.media_type(path, 0) or "video/x-unknown")


@router.get(
    "/preview", response_class=Response, responses=RANGES, dependencies=[in_turn("previewing")]
)
def preview(shot: ShotId, store: Store) -> Response:
    """Just the shot, as H.264 in MP4. It is cut when first asked for."""
    path = store.preview(shot)
    # The cache renews a file's time at each use, which between two ranges would pass for a change.
    steady = {
        "etag": f'"{path.stem}-{path.stat().st_size}"',
        "last-modified": formatdate(0, usegmt=True),
    }
    return FileResponse(path, headers=steady, media_type="video/mp4")
