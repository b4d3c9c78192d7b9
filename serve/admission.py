"""How much the server takes on: the size of a body, and the requests that wait."""

import asyncio
import re

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from newszoo import limits
from newszoo.serve.guards import Access
from newszoo.serve.refusal import Refusal
from newszoo.serve.wire import failure, route_path

QUEUE_REQUESTS, QUEUE_BYTES = 1_024, 64 * 2**20
# A sender that stalls for so long gives up its place.
STALL_SECONDS = 60
_UPLOAD = re.compile(r"POST /v1/(uploads|models/[^/]+/versions)")


class Admission:
    """Limits hold whether or not the client has said how much will come. An upload goes to disk, and is not queued."""

    def __init__(self, app: ASGIApp, queue: int) -> None:
        self.app, self._queue = app, queue
        self._requests = self._bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        predicts = scope["needs"] == Access.PREDICT and scope["method"] == "POST"
        is_upload = not predicts and _UPLOAD.fullmatch(f"{scope['method']} {route_path(scope)}")
        most, headers, size = limits.UPLOAD_BYTES if is_upload else limits.REQUEST_BYTES, dict(scope["headers"]), 0
        is_whole = scope["method"] == "GET"

        async def counted() -> Message:
            nonlocal size, is_whole
            # An answer that is being sent listens for a disconnect, which is then no fault.
            if is_whole:
                return await receive()
            try:
                async with asyncio.timeout(STALL_SECONDS):
                    message = await receive()
            except TimeoutError:
                raise Refusal(408, "The request stalled.") from None
            if message["type"] == "http.disconnect":
                raise Refusal(400, "The request was cut off.")
            is_whole = not message.get("more_body")
            size += (more := len(message.get("body", b"")))
            self._bytes += more * predicts
            if size > most:
                raise _too_large(most)
            if predicts and self._bytes > QUEUE_BYTES:
                raise _busy()
            return message

        if int(headers.get(b"content-length", 0)) > most:
            return await failure(scope, _too_large(most))(scope, receive, send)
        if headers.get(b"content-encoding", b"identity") != b"identity":
            return await failure(scope, Refusal(415, "The body is compressed. Send it plain."))(scope, receive, send)
        if predicts and self._requests >= self._queue:
            return await failure(scope, _busy())(scope, receive, send)
        self._requests += predicts
        try:
            await self.app(scope, counted, send)
        finally:
            self._requests -= predicts
            self._bytes -= size * predicts


def _too_large(most: int) -> Refusal:
    size = f"{most >> 30} GB" if most >> 30 else f"{most >> 20} MB"
    return Refusal(413, f"The request is over the limit of {size}. Split it.")


def _busy() -> Refusal:
    return Refusal(429, "The server's queue is full. Try again in a second.")
