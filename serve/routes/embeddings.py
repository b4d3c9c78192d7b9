"""OpenAI's embeddings API."""

import base64
from typing import Any, Literal

import numpy as np
from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, field_validator

from newszoo.errors import InputError
from newszoo.predictor import Record
from newszoo.serve.server import Server
from newszoo.serve.shortcut import add_busy_route
from newszoo.serve.wire import Json, parse


class EmbeddingsRequest(BaseModel):
    model: str
    input: list[str]
    encoding_format: Literal["float", "base64"] = "float"
    dimensions: int | None = None

    @field_validator("input", mode="before")
    @classmethod
    def _as_list(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given


def add_routes(app: FastAPI, server: Server) -> None:
    async def embeddings(request: Request) -> Response:
        """`model` is NAME or NAME@VERSION. `input` is a text or a list of texts, never token ids."""
        body = await request.body()
        asked = await server.batcher.decoded(
            lambda x: parse(EmbeddingsRequest, x, '{"model": "…", "input": "…"}'), body
        )
        name, version = server.models.split(asked.model)
        model = await server.model(name, version)
        if (task := model.predictor.manifest.task) != "embed":
            raise InputError(f"{name} is a model for {task}. Name one for embed, such as vectors-zh.")
        if asked.dimensions not in (None, width := model.predictor.session.get_outputs()[0].shape[1]):
            raise InputError(f"The vectors of {name} have {width} dimensions, and cannot be cut. Leave the option out.")

        def written(vector: list[float]) -> list[float] | str:
            as_bytes = asked.encoding_format == "base64"
            return base64.b64encode(np.array(vector, "<f4").tobytes()).decode() if as_bytes else vector

        def render(predictions: list[Record]) -> Response:
            vectors = (written(each["vector"] or [0.0] * width) for each in predictions)
            data = [{"object": "embedding", "index": at, "embedding": vector} for at, vector in enumerate(vectors)]
            usage = {"prompt_tokens": 0, "total_tokens": 0}
            return Json({"object": "list", "data": data, **model.named, "usage": usage})

        return await server.batcher.predict(model, asked.input, {}, len(body), render)

    add_busy_route(app, "/v1/embeddings", embeddings, EmbeddingsRequest)
