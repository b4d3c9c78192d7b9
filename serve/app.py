"""The routes."""

import os
from collections.abc import Iterable
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, ValidationError

import newszoo
from newszoo import limits
from newszoo.config import describe
from newszoo.errors import InputError, listing
from newszoo.predictor import Predictor
from newszoo.serve.guards import LoopbackOnly, read_body
from newszoo.tables.writer import to_json


class PredictRequest(BaseModel):
    """Further fields are the model's options, such as `top`."""

    model_config = ConfigDict(extra="allow")
    records: list[Any]


class PredictResponse(BaseModel):
    model: str
    version: str
    predictions: list[dict[str, Any]]


def create_app(models: Iterable[str | os.PathLike[str]], local_only: bool = True) -> FastAPI:
    """An ASGI app for checkpoint folders. With `local_only`, requests must be addressed to loopback."""
    loaded = _load(models)
    # FastAPI's documentation pages load their scripts from a CDN.
    app = FastAPI(title="newszoo", docs_url=None, redoc_url=None)
    if local_only:
        app.add_middleware(LoopbackOnly)

    @app.get("/v2/health/ready")
    async def ready() -> dict[str, bool]:
        return {"ready": True}

    @app.get("/v1/models")
    async def list_models() -> dict[str, list[dict[str, str]]]:
        return {"models": [{"model": m.name, "version": m.version, "task": m.manifest.task} for m in loaded.values()]}

    body = {"required": True, "content": {"application/json": {"schema": PredictRequest.model_json_schema()}}}

    @app.post("/v1/models/{name}/predict", response_model=PredictResponse, openapi_extra={"requestBody": body})
    async def predict(name: str, request: Request) -> Response:
        if name not in loaded:
            raise HTTPException(404, f"There is no model {name!r}. Choose from {listing(loaded)}.")
        answer = await run_in_threadpool(_answer, loaded[name], await read_body(request))
        return Response(answer, media_type="application/json")

    return app


def _load(models: Iterable[str | os.PathLike[str]]) -> dict[str, Predictor]:
    loaded: dict[str, Predictor] = {}
    for folder in [models] if isinstance(models, str | os.PathLike) else models:
        model = newszoo.load(folder)
        if loaded.setdefault(model.name, model) is not model:
            raise InputError(f"Two models would be served as {model.name!r}. Rename one of their folders.")
        model.replay()
    return loaded


def _answer(model: Predictor, body: bytes) -> bytes:
    try:
        request = PredictRequest.model_validate_json(body)
        options = model.choose(request.model_extra or {})
        most = limits.REQUEST_EXPLANATIONS if getattr(options, "explain", False) else limits.REQUEST_RECORDS
        if len(request.records) > most:
            raise HTTPException(413, f"{len(request.records):,} records are over the limit of {most:,}. Split them.")
        predictions = model.predict(request.records, **options.model_dump())
    except ValidationError as error:
        raise HTTPException(422, f'{describe(error)} Send JSON like {{"records": [{{"title": "…"}}]}}.') from None
    except InputError as error:
        raise HTTPException(422, str(error)) from None
    return to_json({"model": model.name, "version": model.version, "predictions": predictions}).encode()
