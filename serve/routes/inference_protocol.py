"""The Open Inference Protocol, which is KServe's v2 REST API, with Triton's extension for binary tensors."""

from typing import Any

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel

from newszoo.errors import InputError, listing
from newszoo.predictor import Record
from newszoo.serve.models import Served
from newszoo.serve.server import Server
from newszoo.serve.shortcut import add_busy_route
from newszoo.serve.tensors import Tensor, described, to_records, to_tensor
from newszoo.serve.wire import Json, parse

HEADER_LENGTH = "Inference-Header-Content-Length"
# Parameters that belong to the protocol or its clients. All others are the model's options.
RESERVED = {"binary_data_output", "content_type", "priority", "timeout"}


class Output(BaseModel):
    name: str
    parameters: dict[str, Any] = {}


class InferenceRequest(BaseModel):
    id: str | None = None
    parameters: dict[str, Any] = {}
    inputs: list[Tensor]
    outputs: list[Output] = []


def _columns(records: list[Record]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for record in records for name in record)
    return {name: [record.get(name) for record in records] for name in names}


def _kinds(records: list[Record]) -> dict[str, dict[str, Any]]:
    return {name: described(name, values) for name, values in _columns(records).items()}


def _decode(body: bytes, length: str) -> tuple[InferenceRequest, list[Record]]:
    if length and not (length.isascii() and length.isdigit() and len(length) < 10):
        raise InputError(f"{HEADER_LENGTH} is no number of bytes.")
    end = int(length or len(body))
    asked = parse(InferenceRequest, body[:end])
    return asked, to_records(asked.inputs, body[end:])


def _render(model: Served, asked: InferenceRequest, predictions: list[Record]) -> Response:
    # A field keeps its type when all of its values happen to be null.
    kinds = _kinds(model.reference["outputs"])
    columns = _columns(predictions) or {name: [] for name in kinds}
    tensors, contents = [], []
    for output in asked.outputs or [Output(name=name) for name in columns]:
        if output.name not in columns:
            raise InputError(f"There is no output {listing([output.name])}. Choose from {listing(columns)}.")
        values = columns[output.name]
        as_bytes = output.parameters.get("binary_data", asked.parameters.get("binary_data_output"))
        tensor, content = to_tensor(kinds.get(output.name) or described(output.name, values), values, bool(as_bytes))
        tensors.append(tensor)
        contents += [content] if as_bytes else []
    own_id = {} if asked.id is None else {"id": asked.id}
    head = Json({"model_name": model.name, "model_version": model.version, **own_id, "outputs": tensors})
    if not contents:
        return head
    headers = {HEADER_LENGTH: str(len(head.body))}
    return Response(b"".join([head.body, *contents]), headers=headers, media_type="application/octet-stream")


def add_routes(app: FastAPI, server: Server) -> None:
    async def infer(request: Request) -> Response:
        """Each input is a column, and each output a field of the predictions."""
        model, body = await server.addressed(request), await request.body()
        length = request.headers.get(HEADER_LENGTH, "")
        asked, records = await server.batcher.decoded(lambda body: _decode(body, length), body)
        if len({output.name for output in asked.outputs}) < len(asked.outputs):
            raise InputError("An output is asked for twice.")
        options = {name: value for name, value in asked.parameters.items() if name not in RESERVED}
        return await server.batcher.predict(model, records, options, len(body), lambda x: _render(model, asked, x))

    for path in ("/v2/models/{name}", "/v2/models/{name}/versions/{version}"):
        add_busy_route(app, f"{path}/infer", infer, InferenceRequest)

    @app.get("/v2/models/{name}")
    @app.get("/v2/models/{name}/versions/{version}")
    def metadata(name: str, version: str | None = None) -> dict[str, Any]:
        model = server.models.get(name, version)
        versions = [row["version"] for row in server.models.versions.listed() if row["model"] == name]
        tensors = {side: list(_kinds(model.reference[side]).values()) for side in ("inputs", "outputs")}
        return {"name": name, "versions": versions, "platform": "newszoo", **tensors}

    @app.get("/v2/models/{name}/ready")
    @app.get("/v2/models/{name}/versions/{version}/ready")
    async def model_ready(name: str, version: str | None = None) -> dict[str, Any]:
        return {"name": (await server.model(name, version)).name, "ready": True}

    @app.get("/v2")
    async def about() -> dict[str, Any]:
        return {"name": app.title, "version": app.version, "extensions": ["binary_tensor_data"]}

    @app.get("/v2/health/live")
    async def live() -> dict[str, bool]:
        return {"live": True}

    @app.get("/v2/health/ready")
    async def ready() -> dict[str, bool]:
        """The server answers nothing until each model has given its reference answers."""
        return {"ready": True}
