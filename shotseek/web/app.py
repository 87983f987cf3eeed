"""The API under /api, and the page's files."""

import asyncio
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.security import HTTPBearer

from shotseek.web import browsing, collecting, dres, exporting, media, saved_concepts, searching
from shotseek.web.answers import Refusal, answer_errors
from shotseek.web.dependencies import TURNS
from shotseek.web.guard import HEALTH, Token
from shotseek.web.judges import Judges
from shotseek.web.latest import Latest

MOST_UPLOAD_BYTES = 20_000_000


def create_app(latest: Latest, token: Token | None, judges: Judges | None = None) -> FastAPI:
    """It checks no token: `Guard` goes around it."""
    app = FastAPI(
        title="shotseek",
        version=version("shotseek"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # FastAPI's pages come from a CDN
        redoc_url=None,
        max_body_size=MOST_UPLOAD_BYTES,
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": {"model": Refusal, "description": "Why not"}},
    )
    app.state.latest, app.state.judges = latest, judges or Judges()
    app.state.dres = dres.from_environment()
    app.state.turns = {work: asyncio.Semaphore(count) for work, count in TURNS.items()}
    app.state.export_shares = {}  # of the exports under way, by their tickets
    answer_errors(app)
    described = [Depends(HTTPBearer(auto_error=False))] if token else []
    api = APIRouter(prefix="/api", dependencies=described)

    @app.get(HEALTH)
    async def health() -> dict[str, Literal["ok"]]:
        """The server is up. It needs no token."""
        return {"status": "ok"}

    @api.post("/session", status_code=204)
    async def session(request: Request, response: Response) -> None:
        """Give a browser a cookie that stands for the token."""
        if token:
            token.set_cookie(response, request)

    for routes in (searching, browsing, media, exporting, collecting, dres, saved_concepts):
        api.include_router(routes.router)
    app.include_router(api)
    app.frontend("/", directory=Path(__file__).with_name("page"), fallback=None)
    return app
