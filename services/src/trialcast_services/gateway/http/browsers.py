"""Keeps other sites from using the gateway through a visitor's browser."""

import ipaddress
import re
from collections.abc import Collection

from fastapi.datastructures import Headers
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class BrowserGuard:
    """ASGI middleware. `hosts` are the names to answer to, or None for any.

    A GET or HEAD of a path that `public` matches does nothing and tells nothing, so any site may
    link to it.
    """

    def __init__(self, app: ASGIApp, hosts: Collection[str] | None, public: str) -> None:
        self._app = app
        self._hosts = hosts
        self._public = re.compile(public)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._app
        if scope["type"] == "http" and (refusal := self._refusal(scope)):
            answer = JSONResponse({"detail": refusal}, 403)
        await answer(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> str:
        if scope["method"] in ("GET", "HEAD") and self._public.fullmatch(scope["path"]):
            return ""
        headers = Headers(scope=scope)
        if _is_from_another_site(headers):
            return "the gateway takes no requests from other sites' pages"
        name = re.sub(r":\d*$", "", headers.get("host", "")).lower()
        # Another site can point its own name at this machine, but it cannot own an address.
        if self._hosts is None or name in self._hosts or _is_address(name):
            return ""
        return (
            "the gateway does not answer to this host name: open it by its address, "
            "or add the name to TRIALCAST_HTTP_HOSTS"
        )


def _is_from_another_site(headers: Headers) -> bool:
    # Browsers send this only to loopback and over TLS. It survives a proxy that rewrites Host.
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2] != headers.get("host")


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return False
    return True
