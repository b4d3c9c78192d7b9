"""From a request to a job's folder, which holds all that the job will read."""

import json
import shutil
from collections.abc import Collection
from pathlib import Path
from typing import Any

from newszoo.checkpoint import Checkpoint
from newszoo.config import Source
from newszoo.encoders.config import CHINESE, MULTILINGUAL
from newszoo.errors import InputError, listing
from newszoo.hub.catalogue import STARTERS, entries
from newszoo.registry import Task
from newszoo.serve.models import Models
from newszoo.serve.store import share_file
from newszoo.serve.training.request import CORRECTIONS, DEV, INPUTS, REQUEST, SETTINGS, TABLES, TRAIN, JobRequest
from newszoo.serve.training.review import REVIEWED_TASK, Reviews
from newszoo.serve.training.uploads import Uploads
from newszoo.tables.writer import write_records

ENCODERS = (CHINESE, MULTILINGUAL)


class Submission:
    """`names` gives, for each path that the job's messages can hold, the name that the user knows it by."""

    def __init__(self, request: JobRequest, folder: Path, models: Models, encoders: Collection[str]) -> None:
        self._request, self._folder, self._models, self._encoders = request, folder, models, (*ENCODERS, *encoders)
        self._uploads, self.names = Uploads(models.versions.store), dict[str, str]()

    def write(self) -> JobRequest:
        if self._request.corrections is not None:
            self._write_corrections(self._request.corrections)
        (self._folder / REQUEST).write_text(self._request.model_dump_json(), "utf-8")
        return self._request

    def take_from(self, earlier: Path, names: dict[str, str]) -> None:
        """An earlier job's own copies, as its uploads may be gone."""
        before = JobRequest.model_validate_json((earlier / REQUEST).read_bytes())
        own = self._request.model_dump(exclude_defaults=True)
        if own.keys() - {"task", "like", "name", "corrections"} or before.task != own["task"]:
            raise InputError(f"A job like that one is for {before.task}, and can differ only in name and corrections.")
        self._request, self.names = before.model_copy(update=own), names
        share_file(earlier / SETTINGS, self._folder / SETTINGS)
        if (earlier / INPUTS).exists():
            shutil.copytree(earlier / INPUTS, self._folder / INPUTS, copy_function=share_file)

    def gather(self) -> None:
        request, task = self._request, Task(self._request.task)
        task.schema.using(request.columns, request.ignore)
        if any("\0" in name for name in request.columns.values()):
            raise InputError("A column's name holds a null character.")
        if request.data is None and request.corrections is None:
            raise InputError("There is nothing to train on. Give the id of an upload as data.")
        for table in TABLES:
            if (number := getattr(request, table)) is not None:
                path = self._upload(table, number)
                if copy := {"data": TRAIN, "dev": DEV}.get(table):
                    self.names[copy] = self.names[path]
        sources, settings = task.config.sources(), dict(request.settings)
        for name in (each for each in sources if settings.get(each) is not None):
            settings[name] = self._source(name, sources[name], settings[name])
        task.config.resolve(
            settings | {x: self._folder / settings[x] for x in sources if settings.get(x) in self.names}
        )
        (self._folder / SETTINGS).write_text(json.dumps(settings), "utf-8")

    def _input(self, role: str, file: str, shown: str) -> Path:
        (self._folder / INPUTS / role).mkdir(parents=True)
        self.names[f"{INPUTS}/{role}/{file}"] = shown
        return self._folder / INPUTS / role / file

    def _upload(self, role: str, number: int) -> str:
        upload = self._uploads.get(number)
        share_file(upload.path, target := self._input(role, upload.path.name, upload.name))
        return target.relative_to(self._folder).as_posix()

    def _write_corrections(self, model: str) -> None:
        if self._request.task != REVIEWED_TASK:
            raise InputError(f"Corrections are for {REVIEWED_TASK} alone.")
        if not (rows := Reviews(self._models.versions.store).corrected(model)):
            raise InputError(f"No row of {listing([model])} has been corrected. Correct some under Review.")
        write_records(rows, self._folder / CORRECTIONS)

    def _source(self, setting: str, kind: Source, given: Any) -> str:
        """A request names uploads and served models, and never a path or an address."""
        if kind == Source.ENCODER:
            if given not in self._encoders:
                raise InputError(
                    f"{setting}: this server allows only {', '.join(self._encoders)}. "
                    "Whoever starts it can add one with --allow-encoder."
                )
            return str(Path(given).resolve()) if given not in ENCODERS and Path(given).is_dir() else str(given)
        if type(given) is int:
            return self._upload(setting, given)
        if kind == Source.FILE or not isinstance(given, str):
            raise InputError(f"{setting}: give the id of an upload, as a number. A request cannot name a file.")
        name, version = self._models.split(given)
        known = {row["model"] for row in self._models.versions.listed()}
        starters = [each for each, (entry, _) in entries("").items() if not entry.encoder]
        if name not in known and given not in starters:
            raise InputError(f"{setting}: a request can name only {listing([*known, *starters], 20)}, or an upload.")
        stored = self._models.versions.folder
        folder = stored(self._models.row(name, version)["checkpoint"]) if name in known else STARTERS.path / given
        # A checkpoint records the last part of this path as what it started from.
        (target := self._input(setting, folder.name if name.startswith(".") else name, given)).mkdir()
        for path in Checkpoint(folder, shown=given).paths:
            share_file(path, target / path.name)
        return target.relative_to(self._folder).as_posix()
