"""The store's list of jobs, and what each has written so far."""

import json
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from newszoo.serve.models import Models
from newszoo.serve.refusal import Refusal
from newszoo.serve.store import Store, flushed
from newszoo.serve.training.children import renamed
from newszoo.serve.training.request import CURVES, LOCK, LOG, MODEL, SCORES, JobRequest
from newszoo.serve.training.submission import Submission

ENDED = ("succeeded", "failed", "cancelled")
PAGE_BYTES, TAIL_BYTES = 2**20, 8_192


class Jobs:
    """A job goes from `queued` to `running`, and then back or to one of ENDED; by way of `cancelling` if asked."""

    def __init__(self, store: Store) -> None:
        self.store = store

    def folder(self, number: int) -> Path:
        return self.store.folder / "jobs" / str(number)

    def submit(self, request: JobRequest, models: Models, encoders: Collection[str]) -> dict[str, Any]:
        with self.store.scratch() as scratch:
            (folder := scratch / "job").mkdir()
            submission = Submission(request, folder, models, encoders)
            if request.like is None:
                submission.gather()
            else:
                submission.take_from(self.folder(request.like), json.loads(self._row(request.like)["names"]))
            row = (submission.write().model_dump_json(), json.dumps(submission.names), time.time())
            flushed(folder)
            with self.store.writing() as database:
                statement = "INSERT INTO jobs (request, names, status, added) VALUES (?, ?, 'queued', ?)"
                number = database.execute(statement, row).lastrowid or 0
                self.store.place(folder, "jobs", number)
        return self.get(number)

    def _row(self, number: int) -> dict[str, Any]:
        for row in self.store.rows("SELECT * FROM jobs WHERE id = ?", str(number)):
            return row
        raise Refusal(404, f"There is no job {number}.")

    def get(self, number: int) -> dict[str, Any]:
        return self._described(self._row(number))

    def listed(self) -> list[dict[str, Any]]:
        return list(map(self._described, self.store.rows("SELECT * FROM jobs ORDER BY id DESC")))

    def _names(self, row: dict[str, Any]) -> dict[str, str]:
        return {f"{self.folder(row['id'])}/": "", **json.loads(row["names"])}

    def _described(self, row: dict[str, Any]) -> dict[str, Any]:
        request, folder, scores, progress = json.loads(row["request"]), self.folder(row["id"]), None, None
        if row["status"] == "succeeded":
            with suppress(FileNotFoundError):
                scores = json.loads((folder / SCORES).read_bytes())
        elif points := tail(folder / CURVES).splitlines():
            with suppress(ValueError):
                progress = {key: json.loads(points[-1])[key] for key in ("stage", "step", "steps")}
        names, is_running = self._names(row), row["status"] == "running"
        return {
            "id": row["id"],
            "name": request["name"] or next(iter(json.loads(row["names"]).values()), request["corrections"]),
            "task": request["task"],
            "status": row["status"],
            "reason": row["reason"] and renamed(row["reason"], names),
            "progress": progress,
            "scores": scores,
            **{key: row[key] for key in ("device", "added", "started", "finished")},
            "pid": self.pid(row["id"]) if is_running else None,
            "request": request,
        }

    def pid(self, number: int) -> int | None:
        """Of the process that last held the job's lock, which leads the job's process group."""
        with suppress(OSError, ValueError):
            return int((self.folder(number) / LOCK).read_text())
        return None

    def log(self, number: int, offset: int) -> dict[str, Any]:
        row = self._row(number)
        text, offset = _lines_from(self.folder(number) / LOG, offset)
        return {"text": renamed(text, self._names(row)), "offset": offset, "status": row["status"]}

    def curves(self, number: int, offset: int) -> dict[str, Any]:
        row, points = self._row(number), []
        text, offset = _lines_from(self.folder(number) / CURVES, offset)
        for line in text.splitlines():
            # A full disk can have cut one short.
            with suppress(ValueError):
                points.append(json.loads(line))
        return {"points": points, "offset": offset, "status": row["status"]}

    def checkpoint(self, number: int) -> Path:
        if (status := self._row(number)["status"]) != "succeeded":
            raise Refusal(409, f"Job {number} has no model: it is {status}.")
        return self.folder(number) / MODEL

    def _change(self, number: int, statement: str, allowed: Collection[str], refusal: str) -> None:
        marks = ", ".join("?" * len(allowed))
        if not self.store.change(f"{statement} WHERE id = ? AND status IN ({marks})", str(number), *allowed):
            raise Refusal(409, f"Job {number} is {self._row(number)['status']}. {refusal}")

    def cancel(self, number: int) -> None:
        statement = "UPDATE jobs SET status = iif(status IN ('queued', 'cancelled'), 'cancelled', 'cancelling')"
        self._change(number, statement, ("queued", "running", "cancelling", "cancelled"), "It cannot be cancelled.")

    def resume(self, number: int) -> None:
        statement = "UPDATE jobs SET status = 'queued', reason = NULL, kills = 0, finished = NULL"
        self._change(number, statement, ("failed", "cancelled"), "Only a failed or cancelled job can be resumed.")

    def delete(self, number: int) -> None:
        """What was published from it stays."""
        self._change(number, "DELETE FROM jobs", ("queued", *ENDED), "Cancel it first.")
        self.store.sweep()


def _lines_from(path: Path, offset: int) -> tuple[str, int]:
    """Whole lines only, and where the next begins."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        file.seek(offset)
        page = file.read(PAGE_BYTES)
        end = page.rfind(b"\n") + 1 or (len(page) == PAGE_BYTES) * PAGE_BYTES
        return page[:end].decode(errors="replace"), offset + end
    return "", offset


def tail(path: Path) -> str:
    with suppress(FileNotFoundError):
        return _lines_from(path, max(0, path.stat().st_size - TAIL_BYTES))[0]
    return ""
