"""Predictions and updates in newszoo's own JSON."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel, ConfigDict

from newszoo.errors import InputError
from newszoo.predictor import LivePredictor, Options
from newszoo.serve.batching import within_limits
from newszoo.serve.models import Served
from newszoo.serve.server import Server
from newszoo.serve.shortcut import add_busy_route
from newszoo.serve.wire import Json, Strict, documented, parse

EXAMPLE = '{"records": [{"title": "…"}]}'


class PredictRequest(BaseModel):
    """Further fields are the model's options, such as `top`."""

    model_config = ConfigDict(extra="allow")
    records: list[Any]


class UpdateRequest(Strict):
    records: list[Any]
    remove: bool = False


class PredictResponse(BaseModel):
    model: str
    version: str
    predictions: list[dict[str, Any]]


async def answer(server: Server, model: Served, request: Request) -> Response:
    body = await request.body()
    asked = await server.batcher.decoded(lambda body: parse(PredictRequest, body, EXAMPLE), body)
    return await server.batcher.predict(
        model, asked.records, asked.model_extra, len(body), lambda x: Json({**model.named, "predictions": x})
    )


def add_routes(app: FastAPI, server: Server) -> None:
    async def predict(request: Request) -> Response:
        """One prediction for each record."""
        return await answer(server, await server.addressed(request), request)

    for path in ("/v1/models/{name}/predict", "/v1/models/{name}/versions/{version}/predict"):
        add_busy_route(app, path, predict, PredictRequest, PredictResponse)

    @app.post("/v1/models/{name}/records", openapi_extra=documented(UpdateRequest))
    async def update(name: str, request: Request) -> Response:
        """Add, replace or remove the records of a model that takes updates."""
        model, body = await server.model(name), await request.body()
        if not isinstance(predictor := model.predictor, LivePredictor):
            raise InputError(f"{name} is a model for {predictor.manifest.task}, which takes no updates.")
        asked = await server.batcher.decoded(lambda body: parse(UpdateRequest, body, EXAMPLE), body)
        within_limits(Options(), len(asked.records))
        return Json(model.named | await run_in_threadpool(predictor.update, asked.records, remove=asked.remove))

    @app.get("/metrics")
    def metrics() -> Response:
        """For Prometheus."""
        return Response(server.metrics.text(), media_type=CONTENT_TYPE_LATEST)
