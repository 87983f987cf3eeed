"""The routes that search, and those that say what there is to search."""

import io
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field

from pipeline.activity import Activity
from pipeline.choices import Mode
from pipeline.reports import Status
from pipeline.search.pictures import read_picture
from pipeline.search.results import Concepts, ModelInfo, Results, VideoInfo
from shotseek.opened import OpenStore
from shotseek.web import kept
from shotseek.web.advice import Advice
from shotseek.web.answers import answer
from shotseek.web.needs import Served, Store, in_turn

MOST_HITS = 1000
MOST_OFFSET = 100_000
MOST_NAMES = 64  # of one parameter that may be repeated
MOST_BEST_SHOTS = 10  # for each of thousands of concepts
SEARCHING = [in_turn("searching")]
BYTES = {"schema": {"type": "string", "format": "binary"}}
A_FILE = {"requestBody": {"required": True, "content": {"*/*": BYTES}}}

router = APIRouter()
Names = Annotated[list[str], Field(default_factory=list, max_length=MOST_NAMES)]
Limit = Annotated[int, Query(ge=1, le=MOST_HITS)]


class Search(BaseModel):
    """The options of `shotseek search`."""

    model_config = ConfigDict(extra="forbid")  # a mistyped filter must not pass for none

    q: str = Field("", description="Sentences, joined by AND, OR and NOT")
    k: int = Field(10, ge=1, le=MOST_HITS)
    offset: int = Field(0, ge=0, le=MOST_OFFSET, description="Hits to skip")
    mode: Mode | None = None
    model: Names = Field(description="NAME or NAME=WEIGHT")
    theta: float | None = None
    preset: str | None = None
    exact: bool = False
    folder: Names
    video: Names
    per_video: int | None = Field(None, description="Group by video, with so many hits of each")
    like: str | None = Field(None, description="A shot's id")
    then: str | None = Field(None, description="A query for a later shot of the same video")
    within: float = Field(10.0, description="Seconds between the two shots, at most")
    add: Names
    drop: Names
    negate: Names

    def in_store(self, store: OpenStore, picture: bytes | None = None) -> Response:
        plural = {"q": "query", "model": "models", "folder": "folders", "video": "videos"}
        options: dict[str, Any] = {plural.get(name, name): value for name, value in self}
        return answer(store.search(picture=picture, **options))


@router.get("/search", response_model=Results, dependencies=SEARCHING)
def search(asked: Annotated[Search, Query()], store: Store) -> Response:
    """The same JSON as `shotseek search --json`."""
    return asked.in_store(store)


@router.post("/search", response_model=Results, dependencies=SEARCHING, openapi_extra=A_FILE)
async def search_by_picture(
    asked: Annotated[Search, Query()], request: Request, store: Store
) -> Response:
    """The body is a picture's file."""
    return await run_in_threadpool(asked.in_store, store, await request.body())


def _as_png(picture: bytes) -> bytes:
    Image.fromarray(read_picture(picture)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@router.post(
    "/picture",
    response_class=Response,
    responses={200: {"content": {"image/png": {}}}},
    dependencies=SEARCHING,
    openapi_extra=A_FILE,
)
async def picture(request: Request) -> Response:
    """The body's picture as a search sees it, for browsers that cannot read its format."""
    return Response(await run_in_threadpool(_as_png, await request.body()), media_type="image/png")


@router.get("/concepts", response_model=Concepts, dependencies=[in_turn("listing")])
def concepts(
    store: Store,
    name: Annotated[Names, Query()],
    model: Annotated[Names, Query()],
    k: Annotated[int, Query(ge=0, le=MOST_BEST_SHOTS)] = 3,
    phrases: bool = False,
    offset: Annotated[int, Query(ge=0, le=MOST_OFFSET, description="Concepts to skip")] = 0,
    limit: Annotated[int | None, Query(ge=1, le=MOST_HITS, description="Default: all")] = None,
) -> Response:
    """The same JSON as `shotseek concepts --json`."""
    if name or offset or limit:
        page = store.concepts(name, k, models=model, phrases=phrases, offset=offset, limit=limit)
        return answer(page)
    listing = kept.all_concepts(store, k, tuple(model), phrases)
    return Response(listing, media_type="application/json")


@router.get("/suggest", response_model=list[str])
def suggest(
    store: Store, model: Annotated[Names, Query()], q: str = "", limit: Limit = 10
) -> Response:
    """The names of concepts that complete a text."""
    return answer(store.suggest(q, limit, model))


@router.get("/videos", response_model=list[VideoInfo])
def videos(store: Store, prefix: str = "", limit: Limit = 20) -> Response:
    """Those in which a part of the id, or a word of the title, starts so."""
    return answer(store.videos(prefix, limit))


@router.get("/folders", response_model=list[str])
def folders(store: Store) -> Response:
    return answer(kept.folders(store))


@router.get("/models", response_model=list[ModelInfo])
def models(store: Store) -> Response:
    return answer(store.models())


@router.get("/status", response_model=Status)
def status(latest: Served) -> Response:
    """The same JSON as `shotseek status --json`, of the generation in service."""
    return answer(latest.status())


@dataclass(frozen=True)
class State:
    generation: int  # the one in service, or 0 while nothing can be searched
    advice: Advice | None  # why nothing can
    indexing: Activity | None


@router.get("/state", response_model=State)
def state(latest: Served) -> Response:
    """What changes while the server runs. It is small, so it may be asked for every second."""
    generation = latest.generation
    return answer(State(generation, None if generation else latest.advice(), latest.activity()))
