"""Bodies of requests and answers, and errors in the shape that each protocol's clients expect."""

from typing import Any, TypeVar

import pydantic_core
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.exceptions import HTTPException
from starlette.types import Scope

from newszoo.config import describe
from newszoo.errors import StorageError
from newszoo.serve.refusal import Refusal
from newszoo.tables.writer import to_json

Body = TypeVar("Body", bound=BaseModel)
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Json(Response):
    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        try:
            return pydantic_core.to_json(content, inf_nan_mode="null")
        except pydantic_core.PydanticSerializationError:
            # Half of a surrogate pair, which a user's file can hold, is no UTF-8.
            return to_json(content).encode(errors="backslashreplace")


def parse(shape: type[Body], body: bytes, example: str = "") -> Body:
    """Whatever the Content-Type says."""
    try:
        return shape.model_validate_json(body or b"{}")
    except ValidationError as error:
        raise Refusal(422, describe(error) + (example and f" Send JSON like {example}.")) from None


def documented(shape: type[BaseModel]) -> dict[str, Any]:
    """For a route that parses its own body."""
    schema = shape.model_json_schema()
    parts = schema.pop("$defs", {})

    def inlined(node: Any) -> Any:
        if isinstance(node, dict):
            return (
                inlined(parts[node["$ref"].split("/")[-1]]) if "$ref" in node else {k: inlined(node[k]) for k in node}
            )
        return list(map(inlined, node)) if isinstance(node, list) else node

    return {"requestBody": {"required": True, "content": {"application/json": {"schema": inlined(schema)}}}}


def route_path(scope: Scope) -> str:
    return str(scope["path"]).removeprefix(scope.get("root_path", ""))


def failure(scope: Scope, error: Exception) -> Response:
    details: dict[str, Any] = {}
    if isinstance(error, Refusal):
        status, message, details = error.status, str(error), error.details
    elif isinstance(error, HTTPException):
        status, message = error.status_code, f"{error.detail}. See /openapi.json; uploads and jobs need serve --train."
    elif isinstance(error, RequestValidationError):
        status, message = 422, describe(error)
    else:
        status, message = 507 if isinstance(error, StorageError) else 422, str(error)
    path = route_path(scope)
    if path.startswith("/v2"):
        return Json({"error": message}, 400 if status == 422 else status, _HEADERS.get(status))
    if path == "/v1/embeddings":
        details = {"error": {"message": message, "type": "invalid_request_error", "param": None, "code": None}}
        status = 400 if status == 422 else status
    return Json({"detail": message, **details}, status, _HEADERS.get(status))


async def refuse(request: Request, error: Exception) -> Response:
    return failure(request.scope, error)
