"""The inference server. It needs no torch."""

import ipaddress
import logging
import os
import socket
from collections.abc import Iterable

import uvicorn

from newszoo.errors import InputError
from newszoo.serve.app import create_app

__all__ = ["create_app", "run"]
log = logging.getLogger(__name__)


def run(
    models: Iterable[str | os.PathLike[str]],
    host: str = "127.0.0.1",
    port: int = 8000,
    state: str | os.PathLike[str] | None = None,
) -> None:
    """Serve checkpoints, each under its folder's name, until interrupted."""
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server((host, port), family=family)
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error}. Choose another --host or --port.") from None
    with listener:
        # asyncio does this only for sockets of its own; without it a reply can wait 40 ms for an ACK.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        is_local = ipaddress.ip_address(address[0]).is_loopback
        app = create_app(models, local_only=is_local, state=state)
        if not is_local:
            can = "ask for predictions and change the stored records" if state else "ask for predictions"
            log.warning("Anyone who can reach %s can %s: the server has no authentication", host, can)
        log.info("Serving on http://%s:%d", f"[{host}]" if ":" in host else host, listener.getsockname()[1])
        uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])
