"""Results and errors as JSON."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import Headers
from starlette.middleware.body_limit import MAX_BODY_SIZE_SCOPE_KEY
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shotseek.pipeline.common.errors import InputError, NotFoundError, ShotseekError


@dataclass(frozen=True)
class Refusal:
    detail: str  # a sentence for the user


def as_json(result: Any) -> str:
    """In ASCII, as the command line prints it: a path may hold bytes that are not text."""
    return json.dumps(result, default=vars, separators=(",", ":"))


def answer(result: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(as_json(result), status, headers, "application/json")


def refusal(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    return answer(Refusal(detail), status, headers)


def answer_errors(app: FastAPI) -> None:
    @app.exception_handler(ShotseekError)
    async def on_purpose(_: Request, error: ShotseekError) -> Response:
        if isinstance(error, NotFoundError):
            return refusal(404, str(error))
        # What is left is the store's state: it is damaged, say, or lacks what was asked for.
        return refusal(400 if isinstance(error, InputError) else 409, str(error))

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"][1:])) or first["loc"][0]
        return refusal(400, f"{where}: {first['msg']}.")

    @app.exception_handler(ClientDisconnect)
    async def abandoned(*_: object) -> Response:
        return refusal(408, "The client has left.")


def _reworded(start: Message, scope: Scope) -> Response | None:
    status, headers = start["status"], Headers(raw=start["headers"])
    if status == 413:
        megabytes = scope[MAX_BODY_SIZE_SCOPE_KEY] / 10**6
        return refusal(413, f"The request's body is larger than the limit of {megabytes:g} MB.")
    if status == 416:
        size = {"content-range": headers["content-range"]}
        return refusal(416, "The Range header asks for bytes beyond the file's end.", size)
    if status == 400 and headers.get("content-type") != "application/json":
        return refusal(400, "The Range header should look like bytes=0-1023.")
    return None


def with_json_refusals(app: ASGIApp) -> ASGIApp:
    """Starlette refuses a large body and a bad Range in plain text, past every handler."""

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        instead = None

        async def send_or_replace(message: Message) -> None:
            nonlocal instead
            if message["type"] == "http.response.start" and (instead := _reworded(message, scope)):
                await instead(scope, receive, send)
            elif not instead:
                await send(message)

        await app(scope, receive, send_or_replace)

    return wrapped
