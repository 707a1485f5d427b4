"""What the HTTP port serves."""

from collections.abc import Callable

from fastapi import FastAPI
from fastapi.responses import JSONResponse, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from trialcast_services.gateway.access import Access
from trialcast_services.gateway.guards import HttpGuard

# Every other path needs a token, if the gateway has any.
_PUBLIC_PATHS = r"/healthz|/readyz"


def create_app(is_ready: Callable[[], bool], access: Access) -> FastAPI:
    # FastAPI's own documentation pages load scripts from other sites.
    app = FastAPI(title="Trialcast", docs_url=None, redoc_url=None)
    app.add_middleware(HttpGuard, access=access, public=_PUBLIC_PATHS)

    @app.get("/healthz")
    async def liveness() -> JSONResponse:
        """The process answers. Restarting it would not mend a store that is down."""
        return JSONResponse({"status": "alive"})

    @app.get("/readyz")
    async def readiness() -> JSONResponse:
        """The default model's live version runs."""
        if is_ready():
            return JSONResponse({"status": "ready"})
        return JSONResponse({"status": "not ready"}, status_code=503)

    @app.get("/metrics", include_in_schema=False)
    def scrape() -> Response:
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return app
