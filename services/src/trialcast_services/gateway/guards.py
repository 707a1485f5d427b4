"""Puts `Access` before each port. All is closed unless named here or by the caller as public.

A refused request's body is never parsed.
"""

import math
import re
from collections.abc import Callable
from typing import Any

import grpc
from fastapi.datastructures import Headers
from fastapi.responses import JSONResponse
from grpc_health.v1 import health
from starlette.types import ASGIApp, Receive, Scope, Send

from trialcast.errors import UnauthenticatedError
from trialcast_services.gateway.access import Access, RateLimitError

# Probes carry no token, and reflection tells only what the published .proto files do.
_PUBLIC_METHODS = (f"/{health.SERVICE_NAME}/", "/grpc.reflection.")


class GrpcGuard(grpc.ServerInterceptor):
    def __init__(self, access: Access) -> None:
        self._access = access

    def intercept_service(
        self, continuation: Callable[[grpc.HandlerCallDetails], Any], call: grpc.HandlerCallDetails
    ) -> Any:
        if not call.method.startswith(_PUBLIC_METHODS):
            try:
                self._access.check(str(dict(call.invocation_metadata).get("authorization", "")))
            except UnauthenticatedError as error:
                return _refusal(grpc.StatusCode.UNAUTHENTICATED, str(error))
            except RateLimitError as error:
                # A client with a retry policy waits this long by itself.
                wait = ("grpc-retry-pushback-ms", str(math.ceil(error.retry_seconds * 1000)))
                return _refusal(grpc.StatusCode.RESOURCE_EXHAUSTED, str(error), wait)
        return continuation(call)


def _refusal(code: grpc.StatusCode, message: str, *trailers: tuple[str, str]) -> object:
    def refuse(_requests: object, context: grpc.ServicerContext) -> None:
        context.set_trailing_metadata(trailers)
        context.abort(code, message)

    return grpc.stream_unary_rpc_method_handler(refuse)


class HttpGuard:
    """ASGI middleware. A GET or HEAD of a path that `public` matches in full needs no token."""

    def __init__(self, app: ASGIApp, access: Access, public: str) -> None:
        self._app = app
        self._access = access
        self._public = re.compile(public)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] != "lifespan" and not self._is_public(scope):
            try:
                self._access.check(Headers(scope=scope).get("authorization", ""))
            except UnauthenticatedError as error:
                answer = JSONResponse({"detail": str(error)}, 401, {"WWW-Authenticate": "Bearer"})
            except RateLimitError as error:
                wait = {"Retry-After": str(math.ceil(error.retry_seconds))}
                answer = JSONResponse({"detail": str(error)}, 429, wait)
        await answer(scope, receive, send)

    def _is_public(self, scope: Scope) -> bool:
        reads = scope.get("method") in ("GET", "HEAD")
        return reads and bool(self._public.fullmatch(scope["path"]))
