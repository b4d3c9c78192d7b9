"""Listen on a port, in one process or several."""

import gc
import ipaddress
import json
import logging
import multiprocessing
import os
import signal
import socket
import tempfile
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI

from newszoo.errors import InputError
from newszoo.serve.app import assemble, checked, listed
from newszoo.serve.models import Models, Source
from newszoo.serve.server import Server, open_models
from newszoo.serve.settings import Settings

log = logging.getLogger(__name__)
WORKER_SETTINGS = "NEWSZOO_WORKER"
_UVICORN: dict[str, Any] = {
    "log_level": "warning",
    "access_log": False,
    "server_header": False,
    "proxy_headers": False,
    "ws": "none",
    # Longer than clients and proxies keep an idle connection, so that they are the ones to close it.
    "timeout_keep_alive": 75,
    "timeout_graceful_shutdown": 30,
}


def run(
    models: Iterable[Source] = (),
    host: str = "127.0.0.1",
    port: int = 8000,
    state: str | Path | None = None,
    *,
    workers: int = 1,
    **options: Any,
) -> None:
    """Serve until interrupted. The further keywords are those of `create_app`."""
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        settings = checked(local_only=ipaddress.ip_address(address[0]).is_loopback, state=state, **options)
        if not (sources := listed(models)) and not settings.lasting_store:
            raise InputError("There is nothing to serve. Name a model, such as news-zh, or add --train or --store.")
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error}. Choose another --host or --port.") from None
    with listener:
        # asyncio does this only for sockets of its own; without it a reply can wait 40 ms for an ACK.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        stored = open_models(settings, sources)
        app = _app(settings, stored) if workers == 1 else None
        log.info("Serving on http://%s:%d", f"[{host}]" if ":" in host else host, listener.getsockname()[1])
        if settings.lasting_store:
            log.info("Keeping models%s in %s", ", uploads and jobs" * settings.train, stored.versions.store.folder)
        # Once it has shut down, uvicorn raises its signal again, which would skip the cleaning up.
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with suppress(KeyboardInterrupt):
                if app:
                    uvicorn.Server(uvicorn.Config(app, **_UVICORN)).run([listener])
                else:
                    _supervise(settings, stored, listener, workers)
        finally:
            stored.versions.store.close()


def _app(settings: Settings, models: Models) -> FastAPI:
    app = assemble(Server(settings, models))
    # Going through all that the imports made would stall requests at each full collection.
    gc.collect()
    gc.freeze()
    return app


def _supervise(settings: Settings, models: Models, listener: socket.socket, workers: int) -> None:
    models.forget_started()
    shared = [settings.model_dump(mode="json"), str(models.versions.store.folder), models.sources]
    with tempfile.TemporaryDirectory(prefix="newszoo-") as metrics:
        os.environ.update({WORKER_SETTINGS: json.dumps(shared), "PROMETHEUS_MULTIPROC_DIR": metrics})
        try:
            uvicorn.run(f"{__name__}:worker", factory=True, fd=listener.fileno(), workers=workers, **_UVICORN)
        finally:
            del os.environ[WORKER_SETTINGS], os.environ["PROMETHEUS_MULTIPROC_DIR"]


def worker() -> FastAPI:
    fields, store, sources = json.loads(os.environ[WORKER_SETTINGS])
    models = open_models(settings := Settings(**fields), (), Path(store))
    models.sources = sources
    threading.Thread(target=_end_with_parent, daemon=True).start()
    return _app(settings, models)


def _end_with_parent() -> None:
    """Or the workers of a killed server would keep its port."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
