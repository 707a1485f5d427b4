"""Runs a request's work on a thread, under the same admission and log as a gRPC call."""

import math
from collections.abc import Callable
from typing import TypeVar

from anyio import CapacityLimiter, from_thread, to_thread
from anyio.lowlevel import current_token
from fastapi import Request
from fastapi.datastructures import Headers
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from trialcast_services.gateway.calls import REQUEST_ID, Call, Calls, request_id
from trialcast_services.gateway.http import neighbours

_Answer = TypeVar("_Answer")


class Worker:
    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        # Admission bounds the threads. The shared pool would queue what should be refused.
        self._threads = CapacityLimiter(math.inf)

    async def run(self, request: Request, work: Callable[[Call], _Answer]) -> _Answer:
        loop = current_token()  # the work may ask from threads of its own

        def is_wanted() -> bool:
            return not from_thread.run(request.is_disconnected, token=loop)

        def admitted() -> _Answer:
            neighbours.ports.set((request.scope["client"][1], request.scope["server"][1]))
            method, name = request.scope["route"].path, request.state.request_id
            with self._calls.admit(method, name, request.state.share, is_wanted=is_wanted) as call:
                return work(call)

        return await to_thread.run_sync(admitted, limiter=self._threads)


class RequestIds:
    """ASGI middleware. The answer names the request as the log does."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        name = request_id(Headers(scope=scope).get(REQUEST_ID, ""))
        Request(scope).state.request_id = name

        async def send_with_id(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)[REQUEST_ID] = name
            await send(message)

        return await self._app(scope, receive, send_with_id)
