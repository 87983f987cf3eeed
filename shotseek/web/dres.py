"""The routes that submit to DRES. Its address and the login are the server's, never a client's."""

import os
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from shotseek.api.dres import URL, Dres
from shotseek.pipeline.submitting.results import DresError, DresEvaluation, DresVerdict
from shotseek.web.answers import answer
from shotseek.web.dependencies import Store
from shotseek.web.exporting import Seconds

router = APIRouter(prefix="/dres")


def from_environment() -> Dres | None:
    """A setting that is wrong or lacking stops the server at its start, not in a competition."""
    return Dres() if os.environ.get(URL) else None


async def _dres(request: Request) -> Dres:
    if not (dres := request.app.state.dres):
        raise DresError(f"This server was started without {URL}, so it cannot submit.")
    return dres


LoggedIn = Annotated[Dres, Depends(_dres)]


@dataclass(frozen=True)
class DresSetting:
    user: str | None  # whom the server submits as, or None if it knows no DRES


class ToEvaluation(BaseModel):
    model_config = ConfigDict(extra="forbid")

    evaluation: str | None = Field(None, description="Its name or id, if several are active")


class Submission(ToEvaluation):
    shot: str = Field(description="A shot's id, or a reference: ID@KEY:START-END")
    at: Seconds | None = Field(None, description="Only the frame at this second of the video")


class TextAnswer(ToEvaluation):
    text: str


@router.get("", response_model=DresSetting)
async def dres_setting(request: Request) -> Response:
    """It asks DRES nothing."""
    dres = request.app.state.dres
    return answer(DresSetting(dres and dres.user))


@router.get("/evaluations", response_model=list[DresEvaluation])
def dres_evaluations(dres: LoggedIn) -> Response:
    return answer(dres.evaluations())


@router.post("/submit", response_model=DresVerdict)
def dres_submit(asked: Submission, dres: LoggedIn, store: Store) -> Response:
    """If DRES does not take it, the status is 409."""
    return answer(dres.submit(store, asked.shot, asked.at, evaluation=asked.evaluation))


@router.post("/answer", response_model=DresVerdict)
def dres_answer(asked: TextAnswer, dres: LoggedIn) -> Response:
    return answer(dres.answer(asked.text, evaluation=asked.evaluation))
