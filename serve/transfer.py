"""Files that come and go over HTTP, none of which is held in memory."""

import shutil
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from starlette.types import Receive, Scope, Send

from newszoo.errors import InputError, StorageError
from newszoo.serve.refusal import Refusal
from newszoo.serve.store import RESERVE_BYTES, Store

FILE_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": {"schema": {}}}}}


async def receive_file(request: Request, path: Path) -> int:
    """Write the body to `path`, and return its size."""
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise Refusal(415, "Send the file itself as the body, as curl --data-binary does, and not in a form.")
    if int(request.headers.get("content-length", 0)) > shutil.disk_usage(path.parent).free - RESERVE_BYTES:
        raise StorageError("The server's disk has no room for this file. Delete some jobs or uploads.")
    with path.open("wb") as file:
        async for piece in request.stream():
            await run_in_threadpool(file.write, piece)
        if not file.tell():
            raise InputError("The body is empty. Send the file as the body.")
        return file.tell()


class _Passing(FileResponse):
    cleaning: ExitStack

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self.cleaning:
            await super().__call__(scope, receive, send)


def send_made(store: Store, name: str, make: Callable[[Path], object]) -> Response:
    """Offer the file that `make` writes under `name`, which is of our own choosing, and then remove it."""
    with ExitStack() as stack:
        make(path := stack.enter_context(store.scratch()) / name)
        response = _Passing(path, filename=name)
        response.cleaning = stack.pop_all()
    return response
