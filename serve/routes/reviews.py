"""Rows for review, and their corrections."""

from typing import Annotated, Any

from fastapi import FastAPI, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from newszoo.errors import InputError
from newszoo.predictor import Options
from newszoo.registry import Task
from newszoo.serve.batching import within_limits
from newszoo.serve.server import Server
from newszoo.serve.training.review import REVIEWED_TASK, Reviews
from newszoo.serve.transfer import send_made
from newszoo.serve.wire import Strict, documented, parse
from newszoo.tables.reader import read_table
from newszoo.tables.writer import write_records


class Corrections(Strict):
    records: list[Any]


def add_routes(app: FastAPI, server: Server) -> None:
    reviews = Reviews(server.store)
    server.observers.append(reviews.observe)

    def check(name: str) -> None:
        if (task := server.models.row(name)["task"]) != REVIEWED_TASK:
            raise InputError(f"{name} is a model for {task}, which marks no rows for review.")

    @app.get("/v1/models/{name}/review")
    def rows(name: str, corrected: bool = False, most: Annotated[int, Query(ge=0, le=1_000)] = 50) -> dict[str, Any]:
        """The newest of the rows that wait, or of those that have been corrected."""
        check(name)
        return {**reviews.counts(name), "rows": reviews.listed(name, corrected, most)}

    @app.post("/v1/models/{name}/review", openapi_extra=documented(Corrections))
    async def correct(name: str, request: Request) -> dict[str, int]:
        """Each record has a title or a body, and its right category."""
        records = parse(Corrections, await request.body(), '{"records": [{"title": "…", "category": "…"}]}').records
        within_limits(Options(), len(records))

        def keep() -> dict[str, int]:
            check(name)
            given = []
            for chunk in read_table(records, Task(REVIEWED_TASK).schema):
                for at, row in enumerate(chunk.records()):
                    if not (row["category"] and (row["title"] or row["body"])):
                        raise InputError(f"{chunk.where(at)}: a correction needs a text and a category.")
                    given.append((row["title"], row["body"], row["category"]))
            reviews.correct(name, given)
            return reviews.counts(name)

        return await run_in_threadpool(keep)

    @app.delete("/v1/models/{name}/review/{row}", status_code=204)
    def discard(name: str, row: int) -> None:
        reviews.delete(name, row)

    @app.get("/v1/models/{name}/corrections")
    def corrections(name: str) -> Response:
        """As a CSV file, which can be trained on."""
        check(name)
        rows = [x | {"category": x["category"][0]} if len(x["category"]) == 1 else x for x in reviews.corrected(name)]
        return send_made(server.store, "corrections.csv", lambda out: write_records(rows, out))
