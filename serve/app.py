"""The ASGI app."""

from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from newszoo.config import describe
from newszoo.errors import InputError
from newszoo.serve.admission import Admission
from newszoo.serve.guards import Guard
from newszoo.serve.models import Source
from newszoo.serve.routes import console, embeddings, events, inference_protocol, models, predictions
from newszoo.serve.server import Server, open_models
from newszoo.serve.settings import Settings
from newszoo.serve.shortcut import Shortcut
from newszoo.serve.wire import Json, refuse


def create_app(
    models: Iterable[Source] = (), local_only: bool = True, state: str | Path | None = None, **options: Any
) -> FastAPI:
    """An ASGI app for checkpoints. With `local_only`, requests must be addressed to loopback; without, to bear a token.

    `state` is the folder in which the models that take updates keep them. The further keywords are `store`, `train`,
    `token`, `admin_token`, `allow_hosts`, `allow_encoders` and `queue`, as on the command line.
    """
    settings = checked(local_only=local_only, state=state, **options)
    return assemble(Server(settings, open_models(settings, listed(models))))


def checked(**options: Any) -> Settings:
    try:
        return Settings(**options)
    except ValidationError as error:
        raise InputError(f"Bad option: {describe(error)}") from None


def listed(models: Iterable[Source] | Source) -> list[Source]:
    return list(models) if isinstance(models, Iterable) and not isinstance(models, str) else [models]


def assemble(server: Server) -> FastAPI:
    settings = server.settings
    # FastAPI's documentation pages load their scripts from a CDN.
    app = FastAPI(
        title="newszoo",
        version=version("newszoo"),
        docs_url=None,
        redoc_url=None,
        lifespan=server.lifespan,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        default_response_class=Json,
        exception_handlers=dict.fromkeys((InputError, HTTPException, RequestValidationError), refuse),
    )
    app.state.busy_routes = []
    for part in (predictions, inference_protocol, embeddings, events, models, console):
        part.add_routes(app, server)
    if settings.train:
        from newszoo.serve.routes import jobs, reviews, uploads

        for part in (uploads, jobs, reviews):
            part.add_routes(app, server)
    app.add_middleware(Shortcut, app.state.busy_routes)
    app.add_middleware(Admission, settings.queue)
    app.add_middleware(Guard, settings.local_only, settings.token, settings.admin_token, settings.allow_hosts)
    app.add_middleware(server.metrics.timing)
    _document_token(app)
    return app


def _document_token(app: FastAPI) -> None:
    plain = app.openapi

    def with_token() -> dict[str, Any]:
        schema = plain()
        schema.setdefault("components", {})["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return schema | {"security": [{"token": []}, {}]}

    app.openapi = with_token  # type: ignore[method-assign]
