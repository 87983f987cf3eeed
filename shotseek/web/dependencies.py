"""What a route can ask for: the store, and its turn at heavy work."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any

from fastapi import Depends, Query, Request
from starlette.requests import ClientDisconnect

from shotseek.api.opened import OpenStore
from shotseek.web.latest import Latest

# How many run at once. The rest wait without a thread, so thumbnails and videos go on flowing.
TURNS = {
    "searching": 4,
    "judging": 2,
    "listing": 1,
    "previewing": 2,
    "picturing": 2,
    "skimming": 1,
    "exporting": 2,
    "cutting": 2,
}


async def _latest(request: Request) -> Latest:
    return request.app.state.latest


Served = Annotated[Latest, Depends(_latest)]  # for routes that answer with nothing in service


async def _store(latest: Served) -> AsyncIterator[OpenStore]:
    with latest.using() as store:
        yield store


@asynccontextmanager
async def turn(request: Request, work: str) -> AsyncIterator[None]:
    await request.body()  # a slow upload holds no turn
    async with request.app.state.turns[work]:
        if await request.is_disconnected():  # as when a key is held down in the player
            raise ClientDisconnect
        yield


def in_turn(work: str) -> Any:
    async def take_turn(request: Request) -> AsyncIterator[None]:
        async with turn(request, work):
            yield

    return Depends(take_turn, scope="function")


# Given back before the answer is sent, which for a paused video may be never.
Store = Annotated[OpenStore, Depends(_store, scope="function")]
# In the query, since an id may hold anything that a file's path can.
ShotId = Annotated[str, Query(description="A shot's id, or a reference: ID@KEY:START-END")]
