"""What a request must pass before it is read."""

import ipaddress
from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from newszoo import limits


class LoopbackOnly:
    """A web page can reach a loopback port through the user's browser, but not under a loopback name."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope) if scope["type"] == "http" else Headers()
        addresses = (f"//{headers.get('host', 'localhost')}", headers.get("origin", "//localhost"))
        refusal = {"detail": "The Host and Origin must be localhost. To serve other machines, start with --host."}
        app = self.app if all(map(_is_loopback, addresses)) else JSONResponse(refusal, 403)
        await app(scope, receive, send)


def _is_loopback(address: str) -> bool:
    try:
        name = urlsplit(address).hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


async def read_body(request: Request) -> bytes:
    """Stop at the limit, whether or not the client has said how much will come."""
    too_large = HTTPException(413, f"The request is over the limit of {limits.REQUEST_BYTES >> 20} MB. Split it.")
    if int(request.headers.get("content-length", 0)) > limits.REQUEST_BYTES:
        raise too_large
    body = bytearray()
    try:
        async for piece in request.stream():
            body += piece
            if len(body) > limits.REQUEST_BYTES:
                raise too_large
    except ClientDisconnect:
        raise HTTPException(400, "The request was cut off.") from None
    return bytes(body)
