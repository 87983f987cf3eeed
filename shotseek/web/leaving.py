"""Heavy work that ends when its client has left."""

import asyncio
from collections.abc import Callable
from threading import Event
from typing import TypeVar

from fastapi import Request
from fastapi.concurrency import run_in_threadpool

from shotseek.web.dependencies import turn

Result = TypeVar("Result")


async def while_wanted(request: Request, kind: str, work: Callable[[Event], Result]) -> Result:
    """`work` runs in a thread when its kind has a turn, and should stop when its event is set."""
    left = Event()

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        left.set()

    async with turn(request, kind):
        watcher = asyncio.create_task(watch())
        try:
            return await run_in_threadpool(work, left)
        finally:
            watcher.cancel()
            left.set()  # the server may be stopping
