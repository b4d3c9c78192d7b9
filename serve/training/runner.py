"""One attempt at a job, in the job's folder: hold back rows, train, and score. A step that is done is not repeated."""

import json
import logging
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

import newszoo
from newszoo.errors import InputError
from newszoo.registry import Task
from newszoo.serve.training import children
from newszoo.serve.training import request as files
from newszoo.serve.training.held_back import FINGERPRINT, choose, fingerprint, read_rows, row_file, rows_of
from newszoo.serve.training.request import JobRequest
from newszoo.tables.reader import read_table
from newszoo.tables.rows import Chunk
from newszoo.tables.writer import replacing

log = logging.getLogger("newszoo.job")


def _table(name: str) -> Path | None:
    return next(Path(files.INPUTS, name).glob("*"), None)


def _read(name: str, request: JobRequest) -> Iterator[Chunk]:
    if path := _table(name):
        yield from read_table(path, Task(request.task).schema.using(request.columns, request.ignore))


def _rows(name: str, request: JobRequest) -> Iterator[tuple[int | str, dict[str, Any]]]:
    return chain.from_iterable(map(rows_of, _read(name, request)))


def _write(name: str, content: dict[str, Any]) -> None:
    with replacing(Path(name)) as partial, partial.open("w", encoding="utf-8") as file:
        json.dump(content, file)
        file.flush()
        os.fsync(file.fileno())


def split(request: JobRequest) -> None:
    yardstick, has_test = Task(request.task).yardstick, request.test is not None
    corrections = read_rows(Path(files.CORRECTIONS)) if request.corrections is not None else []
    corrected = np.array(list(map(fingerprint, corrections)), FINGERPRINT)
    prints, held, options = choose(_read("data", request), yardstick, 0 if has_test else request.hold_back)
    replaced = np.isin(prints, corrected)
    held &= ~replaced & (not has_test)
    trained = ~replaced & ~(held & bool(yardstick.truth))
    # The earlier rows are the history of the latest.
    scored = np.full(len(held), held.any()) if options else held
    with row_file(files.TRAIN, request) as train, row_file(files.HELD) as back:
        # The first reading has told of whatever it skipped.
        logging.disable()
        for (place, row), trains, scores in zip(_rows("data", request), trained, scored, strict=True):
            if trains:
                train.add(row, place)
            if scores:
                back.add(row)
        logging.disable(logging.NOTSET)
        for row in corrections:
            train.add(row)
        for _, row in _rows("test", request):
            back.add(row)
    if request.dev is not None:
        with row_file(files.DEV, request) as dev:
            for place, row in _rows("dev", request):
                dev.add(row, place)
    is_learnt = yardstick.truth and not options
    np.unique(np.append(prints[trained], corrected) if is_learnt else corrected).tofile(files.SEEN)
    if yardstick.truth and not has_test:
        log.info("Holding back %d of %d rows, to compare models on", held.sum(), len(held))
    if corrections:
        log.info("Adding %d corrected rows, of which %d replace a row of the table", len(corrections), replaced.sum())
    _write(files.SPLIT, {"options": options})


def train(request: JobRequest, lock: int) -> None:
    words = ["train", request.task, files.TRAIN, "--out", files.MODEL, "--config", files.SETTINGS]
    words += ["--resume"] * Path(f"{files.MODEL}.run").exists()
    words += [f"--column={role}={name}" for role, name in request.columns.items()]
    words += [f"--{name}={path}" for name in files.FURTHER_TABLES if (path := _table(name))]
    words += [f"--dev={files.DEV}"] * (request.dev is not None)
    code = subprocess.run(children.command("newszoo", *words), pass_fds=[lock]).returncode
    if code < 0:
        signal.raise_signal(-code)
    if code:
        sys.exit(code)


def score(request: JobRequest) -> dict[str, Any]:
    """The figures of the held-back rows, less the lists. A model that cannot be scored is still kept."""
    model, options = newszoo.load(files.MODEL), json.loads(Path(files.SPLIT).read_bytes())["options"]
    if not Path(files.HELD).stat().st_size:
        log.info("No row was held back, so the model has no score")
        return {}
    try:
        metrics = model.evaluate(files.HELD, report=files.REPORT, **options)
    except InputError as error:
        log.warning("The model has no score. %s", error)
        return {}
    metric = Task(request.task).yardstick.metric_of(metrics)
    if metric:
        log.info("%s %.4f, on %d rows", metric, metrics[metric], metrics["rows"])
    own, baseline = (
        {k: v for k, v in x.items() if not isinstance(v, list | dict)} for x in (metrics, metrics["baseline"])
    )
    return {"metric": metric, **own, "baseline": baseline}


def main(lock: int) -> None:
    os.write(lock, str(os.getpid()).encode())
    logging.basicConfig(format="%(message)s")
    logging.getLogger("newszoo").setLevel(logging.INFO)
    log.info(files.STARTED)
    request = JobRequest.model_validate_json(Path(files.REQUEST).read_bytes())
    if not Path(files.SPLIT).exists():
        split(request)
    if not Path(files.MODEL).exists():
        train(request, lock)
    Path(files.TRAIN).unlink(missing_ok=True)
    _write(files.SCORES, score(request))


if __name__ == "__main__":
    try:
        main(int(sys.argv[1]))
    except InputError as error:
        sys.exit(f"error: {error}")
