"""The routes that show a folder, a video or a shot as a whole."""

from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field, create_model

from shotseek.api.opened import OpenStore
from shotseek.pipeline.common.overviews import FolderListing, VideoScores
from shotseek.web.answers import answer
from shotseek.web.dependencies import ShotId, Store, in_turn
from shotseek.web.leaving import while_wanted
from shotseek.web.media import BRIEFLY, JPEG
from shotseek.web.searching import A_FILE, OPTIONS, Limit, Search

SEARCHING = [in_turn("searching")]

router = APIRouter()
if TYPE_CHECKING:
    Along = BaseModel
else:
    Along = create_model("Along", __base__=Search, video=(str, Field(description="A video's id")))


@router.get("/browse", response_model=FolderListing)
def browse(
    store: Store, folder: str = "", offset: Annotated[int, Query(ge=0)] = 0, limit: Limit = 60
) -> Response:
    """The same JSON as `shotseek browse --json`."""
    return answer(store.browse(folder, offset, limit))


def _scores(store: OpenStore, asked: Along, **given: Any) -> Response:
    options = {OPTIONS[spelled][0]: value for spelled, value in asked} | given
    del options["rerank"], options["rerank_depth"]  # a second look orders a list
    return answer(store.scores_along(options.pop("videos"), **options))


@router.get("/scores", response_model=VideoScores, dependencies=SEARCHING)
def scores(asked: Annotated[Along, Query()], store: Store) -> Response:
    """A search's scores along one video. Filters, and what orders a list, have no effect."""
    return _scores(store, asked)


@router.post("/scores", response_model=VideoScores, dependencies=SEARCHING, openapi_extra=A_FILE)
async def scores_by_picture(
    asked: Annotated[Along, Query()], request: Request, store: Store
) -> Response:
    """The body is a picture's file."""
    return await run_in_threadpool(_scores, store, asked, picture=await request.body())


@router.get("/skim", response_class=Response, responses=JPEG)
async def skim(shot: ShotId, request: Request, store: Store) -> Response:
    """Eight small pictures from across the shot, side by side. It needs the source."""
    jpeg = await while_wanted(request, "skimming", lambda left: store.skim(shot, stop=left))
    return Response(jpeg, headers=BRIEFLY, media_type="image/jpeg")
