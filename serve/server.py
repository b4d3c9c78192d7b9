"""The parts of one serving process, which the routes share."""

import logging
import os
import threading
from collections.abc import AsyncIterator, Iterable
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool

from newszoo.errors import InputError, require
from newszoo.runtime import uses_gpu
from newszoo.serve.batching import Batcher, Observer
from newszoo.serve.guards import check_tokens
from newszoo.serve.metrics import Metrics
from newszoo.serve.models import Models, Served, Source
from newszoo.serve.settings import Settings
from newszoo.serve.store import Store
from newszoo.serve.versions import Versions

log = logging.getLogger(__name__)
FOLLOW_SECONDS = 0.25


def open_models(settings: Settings, sources: Iterable[Source], temporary: Path | None = None) -> Models:
    """Check the settings, and put the given models in the store. `temporary` is such a store of another process."""
    check_tokens(settings.token, settings.admin_token, settings.local_only, settings.train)
    uses_gpu(has_encoder=True)
    if settings.train:
        require("train", "The training server")
        if os.name != "posix":
            raise InputError("The training server needs Linux or macOS. On Windows, run it under WSL.")
    store = Store(settings.lasting_store or temporary)
    state = settings.state.expanduser() if settings.state else settings.lasting_store and store.folder / "state"
    models = Models(Versions(store), state, shared_state=settings.state is not None)
    models.start_with(sources)
    return models


class Server:
    def __init__(self, settings: Settings, models: Models) -> None:
        self.settings, self.models, self.store = settings, models, models.versions.store
        self.metrics = Metrics()
        self.observers: list[Observer] = [self.metrics.observe]
        self.batcher = Batcher(self.observers)
        models.refresh()
        models.forget_started()

    async def model(self, name: str, version: str | None = None) -> Served:
        return self.models.ready(name, version) or await run_in_threadpool(self.models.get, name, version)

    async def addressed(self, request: Request) -> Served:
        """The model that a route's path names."""
        return await self.model(request.path_params["name"], request.path_params.get("version"))

    def _follow(self, stop: threading.Event) -> None:
        told = ""
        while not stop.wait(FOLLOW_SECONDS):
            self.metrics.waiting.set(self.batcher.waiting)
            try:
                self.models.refresh()
            except InputError as error:
                if told != (told := str(error)):
                    log.warning("%s", error)

    @asynccontextmanager
    async def lifespan(self, app: FastAPI) -> AsyncIterator[None]:
        stop, duties = threading.Event(), [self._follow]
        if self.settings.train:
            from newszoo.serve.training.scheduler import Scheduler

            duties.append(Scheduler(self.store).run)
        await run_in_threadpool(self.store.sweep)
        with ExitStack() as stack:
            for duty in duties:
                (thread := threading.Thread(target=duty, args=(stop,), daemon=True)).start()
                stack.callback(thread.join)
            stack.callback(stop.set)
            yield
