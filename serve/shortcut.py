"""The busiest routes are documented by FastAPI, and called without its layers."""

import re
from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel
from starlette.types import ASGIApp, Receive, Scope, Send

from newszoo.errors import InputError
from newszoo.serve.wire import documented, failure, route_path

Endpoint = Callable[[Request], Awaitable[Response]]


def add_busy_route(
    app: FastAPI, path: str, endpoint: Endpoint, body: type[BaseModel], answer: type[BaseModel] | None = None
) -> None:
    """A POST route that reads its own parameters and body."""
    names = re.findall(r"{(\w+)}", path)
    parameters = [{"name": name, "in": "path", "required": True, "schema": {"type": "string"}} for name in names]
    app.post(path, response_model=answer, openapi_extra=documented(body) | {"parameters": parameters})(endpoint)
    app.state.busy_routes.append(app.router.routes[-1])


class Shortcut:
    def __init__(self, app: ASGIApp, routes: list[Any]) -> None:
        self.app, self._routes = app, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        for route in self._routes if scope.get("method") == "POST" else ():
            if found := route.path_regex.fullmatch(route_path(scope)):
                scope["route"], scope["path_params"] = route, found.groupdict()
                try:
                    answer = await route.endpoint(Request(scope, receive))
                except InputError as error:
                    answer = failure(scope, error)
                return await answer(scope, receive, send)
        await self.app(scope, receive, send)
