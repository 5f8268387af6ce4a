"""Stops working on an answer when its caller hangs up."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request
from starlette.requests import ClientDisconnect

from gcensor_core import Predictor
from gcensor_core.answers.results import Answer
from gcensor_service.api.services import Use

Result = TypeVar("Result")
Question = Callable[[Predictor], Answer]
AskModel = Callable[[str | None, Question], Awaitable[dict[str, Any]]]


async def while_connected(request: Request, work: Awaitable[Result]) -> Result:
    """Await `work`, but cancel it if the caller leaves. The body must have been read already."""
    task, leaving = asyncio.ensure_future(work), asyncio.ensure_future(_disconnect(request))
    try:
        await asyncio.wait([task, leaving], return_when=asyncio.FIRST_COMPLETED)
        if task.done():
            return task.result()
        leaving.result()  # raises if the body was refused
        raise ClientDisconnect
    finally:
        task.cancel()
        leaving.cancel()


async def _disconnect(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


async def _asking(request: Request, use: Use) -> AskModel:
    return lambda model, question: while_connected(request, use.serving.answer(model, question))


Ask = Annotated[AskModel, Depends(_asking)]
