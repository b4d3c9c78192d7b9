"""Models and their versions: list, add, swap, roll back, delete and download."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse

from newszoo.checkpoint import Checkpoint, open_checkpoint
from newszoo.errors import listing
from newszoo.hub import archives
from newszoo.serve.description import described
from newszoo.serve.refusal import Refusal
from newszoo.serve.server import Server
from newszoo.serve.store import share_file
from newszoo.serve.transfer import FILE_BODY, receive_file
from newszoo.serve.versions import check_name
from newszoo.serve.wire import Strict, documented, parse


class LiveRequest(Strict):
    version: str


def add_routes(app: FastAPI, server: Server) -> None:
    models, versions = server.models, server.models.versions

    def summary(name: str, rows: list[dict[str, Any]]) -> dict[str, Any]:
        own = [row for row in rows if row["model"] == name]
        live = next(row for row in own if row["live"])
        listed = [{key: row[key] for key in ("version", "added", "job")} | {"live": row is live} for row in own]
        return {"model": name, "version": live["version"], "task": live["task"], "versions": listed}

    def changed(name: str) -> dict[str, Any]:
        models.refresh()
        models.row(name)
        return summary(name, versions.listed())

    @app.get("/v1/models")
    def list_models() -> dict[str, Any]:
        """`data` is the same list as OpenAI's clients read it."""
        rows = versions.listed()
        live = [row for row in rows if row["live"]]
        data = [{"id": x["model"], "object": "model", "created": int(x["added"]), "owned_by": "newszoo"} for x in live]
        return {"models": [summary(row["model"], rows) for row in live], "object": "list", "data": data}

    @app.get("/v1/models/{name}")
    @app.get("/v1/models/{name}/versions/{version}")
    def describe_model(name: str, version: str | None = None) -> dict[str, Any]:
        """A version's labels, options, card, and made-up records to try it on."""
        model = models.get(name, version)
        return summary(name, versions.listed()) | described(model)

    @app.get("/v1/checkpoints/{name}/{file}")
    def checkpoint_file(name: str, file: str) -> Response:
        """For `newszoo pull`. `name` is NAME or NAME@VERSION."""
        checkpoint = models.get(*models.split(name)).predictor.checkpoint
        if checkpoint.manifest.holds_user_data:
            raise Refusal(403, f"{name} holds titles or records from its training data, and cannot be pulled.")
        if file not in (paths := {path.name: path for path in checkpoint.paths}):
            raise Refusal(404, f"{name} has no file {listing([file])}.")
        return FileResponse(paths[file], filename=file, media_type="application/octet-stream")

    @app.post("/v1/models/{name}/versions", status_code=201, openapi_extra=FILE_BODY)
    async def add_version(name: str, request: Request, version: str | None = None, live: bool = True) -> dict[str, Any]:
        """The body is a checkpoint as a zip file."""
        if not server.settings.lasting_store:
            raise Refusal(409, "This server has nowhere to keep a model. Start it with --store DIR.")
        check_name(name, "model")
        if version is not None:
            check_name(version, "version")

        def add() -> dict[str, Any]:
            (folder := scratch / "checkpoint").mkdir()
            archives.unpack(scratch / "sent.zip", folder, "The uploaded .zip")
            checkpoint = Checkpoint(folder, name, "The upload")
            unnamed = checkpoint.verified().version
            added = versions.add(name, checkpoint, version, unnamed=unnamed, copy=share_file, live=live)
            return changed(name) | {"added": added}

        with server.store.scratch() as scratch:
            await receive_file(request, scratch / "sent.zip")
            return await run_in_threadpool(add)

    @app.post("/v1/models/{name}/live", openapi_extra=documented(LiveRequest))
    async def make_live(name: str, request: Request) -> dict[str, Any]:
        """Swap to a version, once it has loaded."""
        model = await server.model(name, parse(LiveRequest, await request.body()).version)
        await run_in_threadpool(versions.make_live, name, model.version)
        return await run_in_threadpool(changed, name)

    @app.post("/v1/models/{name}/rollback")
    def roll_back(name: str) -> dict[str, Any]:
        """Return to the version that was live before."""
        models.row(name)
        versions.roll_back(name)
        return changed(name)

    @app.post("/v1/models/{name}/reload")
    def reload(name: str) -> dict[str, Any]:
        """Read again the folder that the server was started with, and make what it holds now live."""
        if name not in models.sources:
            models.row(name)
            raise Refusal(409, f"{name} was not named when the server started, so it has no folder to read again.")
        checkpoint = open_checkpoint(models.sources[name])
        versions.add(name, checkpoint, None, unnamed=checkpoint.verified().version)
        return changed(name)

    @app.delete("/v1/models/{name}", status_code=204)
    @app.delete("/v1/models/{name}/versions/{version}", status_code=204)
    def delete(name: str, version: str | None = None) -> None:
        """A version that is not live, or a model with all of its versions."""
        models.row(name, version)
        versions.delete(name, version)
        models.refresh()
