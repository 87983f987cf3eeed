"""The routes that show a shot. Each takes its id or a reference to it, and none a path."""

from dataclasses import dataclass
from email.utils import formatdate
from typing import Annotated, Any, Literal, get_args

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse

from shotseek.pipeline.common.errors import NotFoundError
from shotseek.pipeline.common.results import Hit, Transcript
from shotseek.pipeline.exporting.formats import FORMATS
from shotseek.pipeline.exporting.subtitles import SubtitleFormat, write_track
from shotseek.web import originals
from shotseek.web.answers import answer
from shotseek.web.dependencies import ShotId, Store
from shotseek.web.leaving import while_wanted

NEIGHBOURS = 8  # on either side
RANGES: dict[int | str, dict[str, Any]] = {
    200: {"content": {"video/*": {}}},
    206: {"description": "The bytes that the Range header asked for"},
}
SUBTITLES: dict[int | str, dict[str, Any]] = {
    200: {"content": {FORMATS[name].media_type: {} for name in get_args(SubtitleFormat)}}
}
JPEG: dict[int | str, dict[str, Any]] = {200: {"content": {"image/jpeg": {}}}}
BRIEFLY = {"cache-control": "private, max-age=60"}  # an id may come to mean another shot

router = APIRouter()
VideoId = Annotated[str, Query(description="A video's id")]
Track = Annotated[int, Query(ge=0, description="Its place in `/transcript`'s tracks, from 0")]
At = Annotated[float | None, Query(ge=0, allow_inf_nan=False, description="Seconds of the video")]


@dataclass(frozen=True)
class ShotView:
    shot: Hit
    neighbours: list[Hit]  # in time order, with the shot itself
    plays: Literal["video", "preview"] | None  # the route that a browser should play it from
    reason: str | None  # why there is none
    seconds: float | None  # the length of its video
    rate: float | None  # its frames a second


@router.get("/shot", response_model=ShotView)
def shot(shot: ShotId, store: Store) -> Response:
    """A shot, its neighbours, and how to play it."""
    hit, around = store.shot(shot), store.neighbours(shot, NEIGHBOURS)
    video = store.video(hit.video)
    try:
        path = store.file(hit)
    except NotFoundError as error:
        return answer(ShotView(hit, around, None, str(error), video.seconds, video.rate))
    as_it_is = originals.media_type(path, video.seconds or 0)
    rate = video.rate or originals.frame_rate(path)  # the first release kept no facts
    view = ShotView(hit, around, "video" if as_it_is else "preview", None, video.seconds, rate)
    return answer(view)


@router.get("/shots", response_model=list[Hit])
def shots(video: VideoId, store: Store) -> Response:
    """A video's shots, in time order."""
    return answer(store.shots(video))


@router.get("/transcript", response_model=Transcript)
def transcript(video: VideoId, store: Store) -> Response:
    """All that is said and written in a video. `/subtitles` gives it as a file."""
    return answer(store.transcript(video))


@router.get("/subtitles", response_class=Response, responses=SUBTITLES)
def subtitles(
    video: VideoId, store: Store, track: Track = 0, format: SubtitleFormat = "srt"
) -> Response:
    """One track of a video's transcript, as SRT, VTT or text."""
    content = write_track(store.transcript(video), track, format)
    return Response(content, media_type=FORMATS[format].media_type)


@router.get("/thumbnail", response_class=Response, responses=JPEG)
async def thumbnail(shot: ShotId, request: Request, store: Store, at: At = None) -> Response:
    """From the store. That of a time, or of times that are not a shot's, is from the source."""

    def stored() -> bytes | None:
        hit = store.shot(shot)
        return store.thumbnail(hit) if at is None and hit == store.shot(hit.shot) else None

    jpeg = await run_in_threadpool(stored) or await while_wanted(
        request, "picturing", lambda left: store.thumbnail(shot, at, stop=left)
    )
    return Response(jpeg, headers=BRIEFLY, media_type="image/jpeg")


@router.get("/video", response_class=Response, responses=RANGES)
def video(shot: ShotId, request: Request, store: Store) -> Response:
    """The whole file that the shot is from, if it is still the one that was indexed."""
    return originals.response(store.file(shot), request.headers.get("range"))


@router.get("/preview", response_class=Response, responses=RANGES)
async def preview(shot: ShotId, request: Request, store: Store) -> Response:
    """Just the shot or the reference's times, as H.264 in MP4. It is cut when first asked for."""
    path = await while_wanted(request, "previewing", lambda left: store.preview(shot, stop=left))
    # The cache renews a file's time at each use, which between two ranges would pass for a change.
    steady = {
        "etag": f'"{path.stem}-{path.stat().st_size}"',
        "last-modified": formatdate(0, usegmt=True),
    }
    return FileResponse(path, headers=steady, media_type="video/mp4")
