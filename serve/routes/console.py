"""The web console's files, and what it needs to know of the server."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse

from newszoo.errors import listing
from newszoo.serve.refusal import Refusal
from newszoo.serve.server import Server

FILES = {path.name: path for path in (Path(__file__).parent.parent / "console").iterdir()}
# Not left to the system's own table, which on Windows can call a script plain text.
TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
# Reports and cards are shown in frames that inherit this policy, and carry their styles inline.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
HEADERS = {"Content-Security-Policy": POLICY, "X-Content-Type-Options": "nosniff", "Cache-Control": "no-cache"}


def add_routes(app: FastAPI, server: Server) -> None:
    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return await part("index.html")

    @app.get("/console/{file}", include_in_schema=False)
    async def part(file: str) -> Response:
        if file not in FILES:
            raise Refusal(404, f"The console has no file {listing([file])}.")
        return FileResponse(FILES[file], headers=HEADERS, media_type=TYPES[FILES[file].suffix])

    @app.get("/v1/server")
    async def about(request: Request) -> dict[str, Any]:
        """Whether this server trains, and what the caller's token may do."""
        access = request.scope["access"].name.lower()
        return {"version": app.version, "trains": server.settings.train, "access": access}
