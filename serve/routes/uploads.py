"""Uploads, their previews, and a model's predictions for one as a spreadsheet."""

import json
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from newszoo.registry import TASKS, Task
from newszoo.serve.server import Server
from newszoo.serve.training import children
from newszoo.serve.training.submission import ENCODERS
from newszoo.serve.training.uploads import Uploads, stored_name
from newszoo.serve.transfer import FILE_BODY, receive_file, send_made
from newszoo.serve.wire import Strict, documented, parse

PREVIEW_SECONDS, SHEET_SECONDS = 120, 900


class PreviewRequest(Strict):
    task: str
    columns: dict[str, str] = Field({})
    ignore: list[str] = Field([])


class SheetRequest(Strict):
    model: str


def _described(task: Task) -> dict[str, Any]:
    sources, settings = task.config.sources(), task.config.model_json_schema()["properties"]
    return {
        "task": task.name,
        "presets": list(task.config.presets),
        "roles": [role.name for role in task.schema.roles],
        "tables": task.config.tables,
        "reads_other_columns": task.schema.others,
        "metrics": task.yardstick.metrics,
        "settings": {
            name: {"description": field.get("description"), "source": name in sources and sources[name].value}
            for name, field in settings.items()
            if name != "preset"
        },
    }


def add_routes(app: FastAPI, server: Server) -> None:
    uploads = Uploads(server.store)

    @app.get("/v1/tasks")
    def tasks() -> dict[str, Any]:
        """What can be trained, with each task's presets, roles and settings."""
        encoders = [*ENCODERS, *server.settings.allow_encoders]
        return {"tasks": [_described(Task(name)) for name in TASKS], "encoders": encoders}

    @app.post("/v1/uploads", status_code=201, openapi_extra=FILE_BODY)
    async def upload(request: Request, name: Annotated[str, Query(max_length=255)] = "upload") -> dict[str, Any]:
        """The body is the file."""
        with server.store.scratch() as scratch:
            (scratch / "upload").mkdir()
            await receive_file(request, file := scratch / "upload" / stored_name(name))
            return await run_in_threadpool(uploads.add, file, " ".join(name.split()))

    @app.get("/v1/uploads")
    def list_uploads() -> dict[str, Any]:
        return {"uploads": uploads.listed()}

    @app.delete("/v1/uploads/{upload}", status_code=204)
    def delete_upload(upload: int) -> None:
        uploads.delete(upload)

    @app.post("/v1/uploads/{upload}/preview", openapi_extra=documented(PreviewRequest))
    async def preview(upload: int, request: Request) -> dict[str, Any]:
        """The header, the first rows, the column that each role would take, and any problem with those."""
        asked, file = parse(PreviewRequest, await request.body()), await run_in_threadpool(uploads.get, upload)
        words, names = children.command("newszoo.serve.training.preview", file.path), {str(file.path): file.name}
        output = await run_in_threadpool(children.run_briefly, words, names, PREVIEW_SECONDS, asked.model_dump_json())
        found = json.loads(output)
        return found | {"problem": found["problem"] and children.renamed(found["problem"], names)}

    @app.post("/v1/uploads/{upload}/predictions", openapi_extra=documented(SheetRequest))
    async def predictions(upload: int, request: Request) -> Response:
        """As a CSV file for a spreadsheet. `model` is NAME or NAME@VERSION."""
        model = await server.model(*server.models.split(parse(SheetRequest, await request.body()).model))

        def make(out: Path) -> None:
            file, folder = uploads.get(upload), model.predictor.checkpoint.folder
            words = children.command("newszoo", "predict", folder, file.path, "--out", out)
            if (kept := getattr(model.predictor, "store", None)) and kept.path.exists():
                words += ["--state", str(kept.path.parent)]
            children.run_briefly(words, {str(file.path): file.name, str(folder): model.name}, SHEET_SECONDS)

        return await run_in_threadpool(send_made, server.store, "predictions.csv", make)
