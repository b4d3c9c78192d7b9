"""The models that one process has loaded. They follow the store, whichever process changes it."""

import hashlib
import json
import logging
import os
import re
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from newszoo.checkpoint import Checkpoint, open_checkpoint
from newszoo.errors import InputError, listing
from newszoo.manifest import REFERENCE
from newszoo.predictor import LivePredictor, Predictor, Record
from newszoo.serve.refusal import Refusal
from newszoo.serve.versions import NAME, Versions, digest_of

log = logging.getLogger(__name__)
# Versions that are not live, and stay loaded for a rollback or for requests that name them.
SPARE_VERSIONS = 3
_NAMED = re.compile(rf"({NAME})(?:@({NAME}))?=(.+)", re.S)
Source = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Served:
    """A job's model that is only being tried has no `digest`, and counts in no metric."""

    name: str
    version: str
    digest: str
    predictor: Predictor

    @cached_property
    def labels(self) -> set[Any]:
        return {label.name for label in self.predictor.manifest.labels}

    @cached_property
    def reference(self) -> dict[str, list[Record]]:
        """The checkpoint's made-up `inputs`, and their `outputs`."""
        stored = json.loads(self.predictor.checkpoint.path(REFERENCE).read_bytes())
        return stored | {
            "inputs": [self.predictor.schema.lone_text(x) if isinstance(x, str) else x for x in stored["inputs"]]
        }

    @property
    def named(self) -> dict[str, str]:
        return {"model": self.name, "version": self.version}


class Models:
    """`live` is replaced whole, and only once a new version has answered, so a request never sees half of a swap.

    `state` is the folder for updates. The models given at the start share `shared_state`, if there is one.
    """

    def __init__(self, versions: Versions, state: Path | None, shared_state: bool) -> None:
        self.versions, self._state, self._shares_state = versions, state, shared_state
        self.live: dict[str, Served] = {}
        # Where each model that was given at the start came from.
        self.sources: dict[str, str] = {}
        self._loaded: dict[tuple[str, str, str], Served] = {}
        self._started: dict[str, Predictor] = {}
        self._broken: dict[str, str] = {}
        self._lock = threading.Lock()

    def start_with(self, models: Iterable[Source]) -> None:
        """Each is MODEL, NAME=MODEL or NAME@VERSION=MODEL. One that the store has already is left as it stands."""
        given, owners = dict[tuple[str, str | None], tuple[Checkpoint, str]](), dict[str, str]()
        for model in map(str, models):
            named = None if os.path.exists(model) else _NAMED.fullmatch(model)
            name, version, source = named.groups() if named else (None, None, model)
            checkpoint = open_checkpoint(source)
            name, task = name or checkpoint.name, checkpoint.task
            if given.setdefault((name, version), (checkpoint, source))[0] is not checkpoint:
                raise InputError(f"Two models would be served as {name!r}. Give one as NAME=MODEL.")
            shares = self._shares_state and issubclass(task.predictor, LivePredictor)
            if shares and (owner := owners.setdefault(task.name, name)) != name:
                raise InputError(
                    f"{owner} and {name} would share their records in {self._state}. Give each a server of its own."
                )
        for (name, version), (checkpoint, source) in given.items():
            self.sources[name] = source
            self._started[digest_of(checkpoint)] = predictor = checkpoint.verified()
            self.versions.add(name, checkpoint, version, unnamed=predictor.version, if_new=True)

    def forget_started(self) -> None:
        """Let go of the models that were loaded to be checked, and that this process has not come to serve."""
        self._started.clear()

    def refresh(self) -> None:
        """A version that cannot be loaded leaves the last one answering."""
        with self._lock:
            rows, live = self.versions.listed(), {}
            for row in (each for each in rows if each["live"]):
                try:
                    live[row["model"]] = self._load(row)
                except Refusal:
                    live |= {name: served for name, served in self.live.items() if name == row["model"]}
            self.live, listed = live, set(map(_key, rows))
            self._loaded = {key: served for key, served in self._loaded.items() if key in listed}
            self._broken = {row["checkpoint"]: x for row in rows if (x := self._broken.get(row["checkpoint"]))}
            self._drop_spares()

    def _drop_spares(self) -> None:
        spares = [key for key, served in self._loaded.items() if served is not self.live.get(served.name)]
        for key in spares[:-SPARE_VERSIONS]:
            del self._loaded[key]

    def _load(self, row: dict[str, Any]) -> Served:
        name, version, digest = key = _key(row)
        if key not in self._loaded:
            if digest not in self._broken:
                try:
                    kept = Checkpoint(self.versions.folder(digest), name, f"{name}@{version}")
                    predictor = self._started.pop(digest, None) or kept.verified()
                    # What it opens later must come from the store's copy, as the source can change.
                    predictor.checkpoint, predictor.name = kept, name
                except InputError as error:
                    log.warning("%s", error)
                    self._broken[digest] = str(error)
            if digest in self._broken:
                raise Refusal(503, self._broken[digest])
            if self._state and isinstance(predictor, LivePredictor):
                # Some file systems take two names for one if they differ only in case.
                own = self._state / "models" / f"{name}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
                predictor.use_state(self._state if self._shares_state and name in self.sources else own)
            self._loaded[key] = Served(name, version, digest, predictor)
        return self._loaded[key]

    def split(self, text: str) -> tuple[str, str | None]:
        """NAME or NAME@VERSION. A folder's name can hold an @ itself."""
        name, mark, version = text.rpartition("@")
        return (name, version) if mark and text not in self.live else (text, None)

    def ready(self, name: str, version: str | None) -> Served | None:
        """What can be had without waiting."""
        if version is None:
            return self.live.get(name)
        return next((x for x in list(self._loaded.values()) if (x.name, x.version) == (name, version)), None)

    def row(self, name: str, version: str | None = None) -> dict[str, Any]:
        """The store's entry for a version; for the live one by default."""
        rows = self.versions.listed()
        if not (own := [row for row in rows if row["model"] == name]):
            known = listing(dict.fromkeys(row["model"] for row in rows))
            remedy = f"Choose from {known}." if known else "None is served yet."
            raise Refusal(404, f"There is no model {listing([name])}. {remedy}")
        for row in own:
            if row["version"] == version or (version is None and row["live"]):
                return row
        known = listing(row["version"] for row in own)
        raise Refusal(404, f"{name} has no version {listing([version])}. Choose from {known}.")

    def get(self, name: str, version: str | None = None) -> Served:
        """Loads it if need be."""
        row = self.row(name, version)
        with self._lock:
            self._drop_spares()
            return self._load(row)


def _key(row: dict[str, Any]) -> tuple[str, str, str]:
    return row["model"], row["version"], row["checkpoint"]
