"""Training jobs."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse

from newszoo.checkpoint import Checkpoint
from newszoo.hub import archives
from newszoo.serve.description import described
from newszoo.serve.models import Served
from newszoo.serve.refusal import Refusal
from newszoo.serve.routes.predictions import PredictRequest, answer
from newszoo.serve.server import Server
from newszoo.serve.training import publishing
from newszoo.serve.training.jobs import Jobs
from newszoo.serve.training.request import REPORT, JobRequest
from newszoo.serve.transfer import send_made
from newszoo.serve.wire import Strict, documented, parse

Offset = Annotated[int, Query(ge=0, lt=2**40, description="The `offset` of the last answer.")]


class PublishRequest(Strict):
    model: str
    version: str | None = None
    force: bool = False


def add_routes(app: FastAPI, server: Server) -> None:
    jobs = Jobs(server.store)

    @lru_cache(2)
    def loaded(folder: Path) -> Served:
        checkpoint = Checkpoint(folder, "(job)", f"The model of job {folder.parent.name}")
        return Served(checkpoint.name, f"job-{folder.parent.name}", "", checkpoint.verified())

    @app.post("/v1/jobs", status_code=201, openapi_extra=documented(JobRequest))
    async def submit(request: Request) -> dict[str, Any]:
        asked = parse(JobRequest, await request.body(), '{"task": "classify", "data": 1}')
        return await run_in_threadpool(jobs.submit, asked, server.models, server.settings.allow_encoders)

    @app.get("/v1/jobs")
    def list_jobs() -> dict[str, Any]:
        return {"jobs": jobs.listed()}

    @app.get("/v1/jobs/{job}")
    def show(job: int) -> dict[str, Any]:
        return jobs.get(job)

    @app.get("/v1/jobs/{job}/log")
    def log(job: int, offset: Offset = 0) -> dict[str, Any]:
        """The lines since an offset."""
        return jobs.log(job, offset)

    @app.get("/v1/jobs/{job}/metrics")
    def curves(job: int, offset: Offset = 0) -> dict[str, Any]:
        """The points since an offset: the loss about once a second, and the dev scores after each epoch."""
        return jobs.curves(job, offset)

    @app.post("/v1/jobs/{job}/cancel")
    def cancel(job: int) -> dict[str, Any]:
        jobs.cancel(job)
        return jobs.get(job)

    @app.post("/v1/jobs/{job}/resume")
    def resume(job: int) -> dict[str, Any]:
        """A failed or cancelled job goes on from its last save."""
        jobs.resume(job)
        return jobs.get(job)

    @app.delete("/v1/jobs/{job}", status_code=204)
    def delete_job(job: int) -> None:
        jobs.delete(job)

    @app.get("/v1/jobs/{job}/report")
    def report(job: int) -> Response:
        """The evaluation on the held-back rows, as HTML."""
        if not (path := jobs.checkpoint(job).with_name(REPORT)).exists():
            raise Refusal(404, f"Job {job} has no report. Its log says why.")
        return FileResponse(path, media_type="text/html", headers={"Content-Security-Policy": "sandbox"})

    @app.get("/v1/jobs/{job}/model")
    def describe_job_model(job: int) -> dict[str, Any]:
        return described(loaded(jobs.checkpoint(job)))

    @app.post("/v1/jobs/{job}/predict", openapi_extra=documented(PredictRequest))
    async def try_job_model(job: int, request: Request) -> Response:
        """Try a model before it is published."""
        return await answer(server, await run_in_threadpool(lambda: loaded(jobs.checkpoint(job))), request)

    @app.get("/v1/jobs/{job}/checkpoint")
    def download(job: int, with_user_data: bool = False) -> Response:
        """As a zip file."""
        checkpoint, name = Checkpoint(jobs.checkpoint(job), shown=f"The model of job {job}"), f"job-{job}.zip"
        if checkpoint.manifest.holds_user_data and not with_user_data:
            message = f"The model of job {job} holds titles or records from its training data. Ask with_user_data."
            raise Refusal(403, message, holds_user_data=True)
        return send_made(server.store, name, lambda out: archives.pack(checkpoint.paths, out, name))

    @app.post("/v1/jobs/{job}/publish", openapi_extra=documented(PublishRequest))
    async def publish(job: int, request: Request) -> dict[str, Any]:
        """Answers 409 with a `comparison` if the live version is better or cannot be compared, unless `force`."""
        asked = parse(PublishRequest, await request.body(), '{"model": "desk"}')
        return await run_in_threadpool(
            publishing.publish, jobs, server.models, job, asked.model, asked.version, asked.force
        )
