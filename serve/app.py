"""The routes."""

import os
from collections.abc import Callable, Iterable
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, ValidationError

import newszoo
from newszoo import limits
from newszoo.config import describe
from newszoo.errors import InputError, listing
from newszoo.predictor import LivePredictor, Predictor
from newszoo.serve.guards import LoopbackOnly, read_body
from newszoo.tables.writer import to_json


class PredictRequest(BaseModel):
    """Further fields are the model's options, such as `top`."""

    model_config = ConfigDict(extra="allow")
    records: list[Any]


class UpdateRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")
    records: list[Any]
    remove: bool = False


class PredictResponse(BaseModel):
    model: str
    version: str
    predictions: list[dict[str, Any]]


def create_app(
    models: Iterable[str | os.PathLike[str]], local_only: bool = True, state: str | os.PathLike[str] | None = None
) -> FastAPI:
    """An ASGI app for checkpoint folders. With `local_only`, requests must be addressed to loopback.

    `state` is the folder in which the models that take updates keep them.
    """
    loaded = _load(models)
    if state is not None:
        _share_state(loaded.values(), state)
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

    async def answer(name: str, request: Request, work: Callable[[Predictor, bytes], dict[str, Any]]) -> Response:
        if name not in loaded:
            raise HTTPException(404, f"There is no model {name!r}. Choose from {listing(loaded)}.")
        content = await run_in_threadpool(_answer, loaded[name], await read_body(request), work)
        return Response(content, media_type="application/json")

    @app.post("/v1/models/{name}/predict", response_model=PredictResponse, openapi_extra=_body(PredictRequest))
    async def predict(name: str, request: Request) -> Response:
        return await answer(name, request, _predict)

    @app.post("/v1/models/{name}/records", openapi_extra=_body(UpdateRequest))
    async def update(name: str, request: Request) -> Response:
        return await answer(name, request, _update)

    return app


def _body(request: type[BaseModel]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": request.model_json_schema()}}}}


def _load(models: Iterable[str | os.PathLike[str]]) -> dict[str, Predictor]:
    loaded: dict[str, Predictor] = {}
    for folder in [models] if isinstance(models, str | os.PathLike) else models:
        model = newszoo.load(folder)
        if loaded.setdefault(model.name, model) is not model:
            raise InputError(f"Two models would be served as {model.name!r}. Rename one of their folders.")
        model.replay()
    return loaded


def _share_state(models: Iterable[Predictor], state: str | os.PathLike[str]) -> None:
    owners: dict[str, str] = {}
    for model in models:
        if isinstance(model, LivePredictor):
            if (owner := owners.setdefault(model.manifest.task, model.name)) != model.name:
                raise InputError(
                    f"{owner} and {model.name} would share their records in {state}. Give each a server of its own."
                )
            model.use_state(state)


def _answer(model: Predictor, body: bytes, work: Callable[[Predictor, bytes], dict[str, Any]]) -> bytes:
    try:
        result = work(model, body)
    except ValidationError as error:
        raise HTTPException(422, f'{describe(error)} Send JSON like {{"records": [{{"title": "…"}}]}}.') from None
    except InputError as error:
        raise HTTPException(422, str(error)) from None
    return to_json({"model": model.name, "version": model.version, **result}).encode(errors="backslashreplace")


def _within_limit(records: list[Any], most: int = limits.REQUEST_RECORDS) -> list[Any]:
    if len(records) > most:
        raise HTTPException(413, f"{len(records):,} records are over the limit of {most:,}. Split them.")
    return records


def _predict(model: Predictor, body: bytes) -> dict[str, Any]:
    request = PredictRequest.model_validate_json(body)
    options = model.choose(request.model_extra or {})
    most = limits.REQUEST_EXPLANATIONS if getattr(options, "explain", False) else limits.REQUEST_RECORDS
    return {"predictions": model.predict(_within_limit(request.records, most), **options.model_dump())}


def _update(model: Predictor, body: bytes) -> dict[str, Any]:
    if not isinstance(model, LivePredictor):
        raise InputError(f"{model.name} is a model for {model.manifest.task}, which takes no updates.")
    request = UpdateRequest.model_validate_json(body)
    return model.update(_within_limit(request.records), remove=request.remove)
