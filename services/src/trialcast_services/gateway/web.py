"""What the HTTP port serves."""

from collections.abc import Callable

from fastapi import FastAPI
from fastapi.responses import JSONResponse


def create_app(is_ready: Callable[[], bool]) -> FastAPI:
    # FastAPI's own documentation pages load scripts from other sites.
    app = FastAPI(title="Trialcast", docs_url=None, redoc_url=None)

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

    return app
