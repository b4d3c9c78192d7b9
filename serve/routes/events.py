"""Events and the brief, from records or from a table that is sent as it is."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response

from newszoo.errors import InputError
from newszoo.predictor import Options
from newszoo.serve.batching import within_limits
from newszoo.serve.routes.predictions import EXAMPLE, PredictRequest
from newszoo.serve.server import Server
from newszoo.serve.training import children
from newszoo.serve.training.uploads import stored_name
from newszoo.serve.wire import Json, documented, parse

SECONDS = 120
PAGE_HEADERS = {"Content-Security-Policy": "sandbox", "X-Content-Type-Options": "nosniff"}


def _from_file(command: str, out: str, kind: type[Options], query: dict[str, str], body: bytes) -> str:
    """By a child process, as a small compressed file can be a huge table."""
    name = query.pop("name")
    kind.checked(query, command)
    if any("\0" in value for value in query.values()):
        raise InputError("An option holds a null character.")
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, stored_name(name))).write_bytes(body)
        words = children.command("newszoo", command, file, f"--out={Path(folder, out)}")
        children.run_briefly(words + [f"--{key}={value}" for key, value in query.items()], {str(file): name}, SECONDS)
        return Path(folder, out).read_text("utf-8")


def _from_records(find: Callable[..., Any], command: str, kind: type[Options], body: bytes) -> Any:
    asked = parse(PredictRequest, body, EXAMPLE)
    # Further keywords of `find` name folders and models, which a request must not.
    within_limits(kind.checked(asked.model_extra or {}, command), len(asked.records))
    return find(asked.records, **asked.model_extra or {})


def add_routes(app: FastAPI, server: Server) -> None:
    @app.post("/v1/events", openapi_extra=documented(PredictRequest))
    async def events(request: Request, name: str | None = None) -> Response:
        """With `name`, the body is a file of that name, and the options are in the query."""

        def answer(body: bytes) -> Response:
            from newszoo.events.finding import EventOptions, find_events

            if name is None:
                return Json({"events": _from_records(find_events, "events", EventOptions, body)})
            return Json(
                {"events": json.loads(_from_file("events", "out.json", EventOptions, {**request.query_params}, body))}
            )

        return await server.batcher.at_length(answer, await request.body())

    @app.post("/v1/brief", openapi_extra=documented(PredictRequest))
    async def page(request: Request, name: str | None = None) -> Response:
        """One HTML page. It takes a file as `/v1/events` does."""

        def answer(body: bytes) -> Response:
            from newszoo.events.brief import BriefOptions, brief

            if name is None:
                html = _from_records(brief, "brief", BriefOptions, body)
            else:
                html = _from_file("brief", "out.html", BriefOptions, {**request.query_params}, body)
            return Response(html.encode(errors="replace"), headers=PAGE_HEADERS, media_type="text/html")

        return await server.batcher.at_length(answer, await request.body())
