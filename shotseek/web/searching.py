"""The routes that search, and those that say what there is to search."""

import io
from dataclasses import dataclass
from threading import Event
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from PIL import Image
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, create_model
from pydantic.fields import FieldInfo

from shotseek.api.opened import OpenStore
from shotseek.pipeline.common.options import choices, is_repeated, plain_type, spelling
from shotseek.pipeline.common.reports import Activity, Status
from shotseek.pipeline.common.results import Concepts, ModelInfo, Results, VideoInfo
from shotseek.pipeline.formats.vectors import NPY_MAGIC
from shotseek.pipeline.search.pictures import read_picture
from shotseek.pipeline.search.request import SearchRequest
from shotseek.web import cached_answers
from shotseek.web.advice import Advice
from shotseek.web.answers import answer
from shotseek.web.dependencies import Served, Store, in_turn
from shotseek.web.leaving import while_wanted

MOST_HITS = 1000
MOST_OFFSET = 100_000
MOST_NAMES = 64  # of one parameter that may be repeated
MOST_BEST_SHOTS = 10  # for each of thousands of concepts
LIMITS: dict[str, dict[str, Any]] = {  # lower than on the command line
    "k": {"ge": 1, "le": MOST_HITS},
    "offset": {"ge": 0, "le": MOST_OFFSET},
}
SEARCHING = [in_turn("searching")]
BYTES = {"schema": {"type": "string", "format": "binary"}}
A_FILE = {"requestBody": {"required": True, "content": {"*/*": BYTES}}}

router = APIRouter()
Names = Annotated[list[str], Field(default_factory=list, max_length=MOST_NAMES)]
Limit = Annotated[int, Query(ge=1, le=MOST_HITS)]


def _parameter(name: str, field: FieldInfo) -> tuple[Any, Any]:
    if is_repeated(field):
        return Names, Field(description=field.description)
    kind, limits = plain_type(field), LIMITS.get(name, {})
    if choices(field):  # a form sends one that is not made as empty text
        kind = Annotated[kind, BeforeValidator(lambda text: text or field.default)]
    return kind, Field(field.default, description=field.description, **limits)


# The options of a search, by the names of their parameters. A picture or a vector comes as the
# body. No parameter may name a file.
NOT_PARAMETERS = ("picture", "vector", "fuse", "fuse_weight", "rerank_pictures", "rerank_seconds")
OPTIONS = {
    spelling(field).name or name: (name, field)
    for name, field in SearchRequest.model_fields.items()
    if name not in NOT_PARAMETERS
}
PARAMETERS: dict[str, Any] = {spelled: _parameter(*each) for spelled, each in OPTIONS.items()}
PARAMETERS |= {
    "rerank": (str | None, Field(None, description="For a second look: a name from /api/judges.")),
    "rerank_depth": (int | None, Field(None, description="At most, and by default, the server's.")),
}
if TYPE_CHECKING:
    Search = BaseModel
else:  # A mistyped filter must not pass for none.
    Search = create_model("Search", __config__=ConfigDict(extra="forbid"), **PARAMETERS)


async def _search(request: Request, store: OpenStore, asked: Search, **given: Any) -> Response:
    options = {OPTIONS[spelled][0]: value for spelled, value in asked} | given
    judge = options.pop("rerank"), options.pop("rerank_depth")
    options |= request.app.state.judges.search_options(*judge)

    def work(stop: Event) -> Response:
        return answer(store.search(stop=stop, **options))

    # A second look may take minutes, and must not hold up other searches.
    return await while_wanted(request, "judging" if "rerank" in options else "searching", work)


@router.get("/search", response_model=Results)
async def search(asked: Annotated[Search, Query()], request: Request, store: Store) -> Response:
    """The same JSON as `shotseek search --json`."""
    return await _search(request, store, asked)


@router.post("/search", response_model=Results, openapi_extra=A_FILE)
async def search_by_picture(
    asked: Annotated[Search, Query()], request: Request, store: Store
) -> Response:
    """The body is a picture's file, or a .npy file that holds a vector."""
    body = await request.body()
    kind = "vector" if body.startswith(NPY_MAGIC) else "picture"
    return await _search(request, store, asked, **{kind: body})


@router.get("/judges", response_model=list[str])
async def judges(request: Request) -> Response:
    """The models with which a search may take a second look."""
    return answer(request.app.state.judges.names)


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
    listing = cached_answers.all_concepts(store, k, tuple(model), phrases)
    return Response(listing, media_type="application/json")


@router.get("/suggest", response_model=list[str])
def suggest(
    store: Store, model: Annotated[Names, Query()], q: str = "", limit: Limit = 10
) -> Response:
    """The names of concepts that complete a text."""
    return answer(store.suggest(q, limit, model))


@router.get("/videos", response_model=list[VideoInfo])
def videos(
    store: Store, folder: Annotated[Names, Query()], prefix: str = "", limit: Limit = 20
) -> Response:
    """Those whose id, path or title holds each word of `prefix`, in one of the folders if given."""
    return answer(store.videos(prefix, limit, folders=folder))


@router.get("/folders", response_model=list[str])
def folders(store: Store) -> Response:
    return answer(cached_answers.folders(store))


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
