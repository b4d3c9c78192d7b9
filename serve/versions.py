"""The store's list of models: their versions, and which is live."""

import re
import shutil
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from newszoo.checkpoint import Checkpoint, sha256_of
from newszoo.errors import InputError, listing
from newszoo.manifest import MANIFEST
from newszoo.serve.refusal import Refusal
from newszoo.serve.store import Store, flushed

NAME = r"\w[\w.-]{0,63}"
ANY = object()
_LIVE = "SELECT version, task FROM versions WHERE model = ? AND live ORDER BY live DESC"


def check_name(name: str, kind: str) -> None:
    if not re.fullmatch(NAME, name):
        raise InputError(f"{listing([name])} cannot name a {kind}. Use up to 64 letters, digits, dots and dashes.")


def digest_of(checkpoint: Checkpoint) -> str:
    return sha256_of(checkpoint.folder / MANIFEST)[:24]


class Versions:
    def __init__(self, store: Store) -> None:
        self.store = store

    def listed(self) -> list[dict[str, Any]]:
        """Every version of every model, oldest first."""
        return self.store.rows(
            "SELECT model, version, checkpoint, task, added, job, "
            "live IS (SELECT max(live) FROM versions WHERE model = own.model) AS live FROM versions own ORDER BY rowid"
        )

    def folder(self, digest: str) -> Path:
        return self.store.folder / "checkpoints" / digest

    def add(
        self,
        model: str,
        checkpoint: Checkpoint,
        version: str | None,
        *,
        unnamed: str,
        copy: Callable[[Path, Path], object] = shutil.copyfile,
        job: int | None = None,
        seen: bytes | None = None,
        replaces: object = ANY,
        live: bool = True,
        if_new: bool = False,
    ) -> str:
        """Keep a checkpoint whose answers have been checked, and return its version.

        With no `version` it is called `unnamed`, unless the model has this checkpoint already. It goes live if `live`,
        or if it is the model's first; with `if_new`, only if it was not there before. `replaces` is the version that
        must be live until then.
        """
        digest, task = digest_of(checkpoint), checkpoint.task.name
        with self.store.scratch() as scratch:
            (staged := scratch / "checkpoint").mkdir()
            for path in checkpoint.paths:
                copy(path, staged / path.name)
            # The source may have been replaced meanwhile.
            if digest_of(Checkpoint(flushed(staged), shown=checkpoint.name)) != digest:
                raise Refusal(409, f"{checkpoint.name} changed while it was being read. Try again.")
            with self.store.writing() as database:
                current, its_task = database.execute(_LIVE, (model,)).fetchone() or (None, task)
                if its_task != task:
                    raise InputError(f"{model} is a model for {its_task}, not {task}. Choose another name.")
                if replaces not in (ANY, current):
                    raise Refusal(409, f"The live version of {model} changed meanwhile. Try again.")
                known = dict(database.execute("SELECT version, checkpoint FROM versions WHERE model = ?", (model,)))
                if version is None:
                    own = (name for name, each in known.items() if each == digest)
                    version = next(own, f"{unnamed}-{digest[:6]}" if unnamed in known else unnamed)
                if known.get(version, digest) != digest:
                    raise Refusal(409, f"{model} has another checkpoint as version {version}. Choose another name.")
                if not database.execute("SELECT 1 FROM versions WHERE checkpoint = ?", (digest,)).fetchone():
                    self.store.place(staged, "checkpoints", digest)
                row = (model, version, digest, task, time.time(), job, seen)
                database.execute("INSERT OR IGNORE INTO versions VALUES (?, ?, ?, ?, ?, NULL, ?, ?)", row)
                if current is None or (live and not (if_new and version in known)):
                    _make_live(database, model, version)
        return version

    def make_live(self, model: str, version: str) -> None:
        with self.store.writing() as database:
            _make_live(database, model, version)

    def roll_back(self, model: str) -> None:
        with self.store.writing() as database:
            if len(history := database.execute(_LIVE, (model,)).fetchall()) < 2:
                raise Refusal(409, f"{model} has no version that was live before this one.")
            database.execute("UPDATE versions SET live = NULL WHERE model = ? AND version = ?", (model, history[0][0]))

    def delete(self, model: str, version: str | None) -> None:
        """With no version, the whole model, and its rows for review."""
        with self.store.writing() as database:
            if version is None:
                for table in ("versions", "reviews"):
                    database.execute(f"DELETE FROM {table} WHERE model = ?", (model,))
            elif (database.execute(_LIVE, (model,)).fetchone() or (None,))[0] == version:
                raise Refusal(409, f"Version {version} of {model} is live. Make another live first.")
            else:
                database.execute("DELETE FROM versions WHERE model = ? AND version = ?", (model, version))
        self.store.sweep()

    def seen(self, model: str, version: str) -> bytes | None:
        """The fingerprints of the rows that a version trained on, if it was trained here."""
        rows = self.store.rows("SELECT seen FROM versions WHERE model = ? AND version = ?", model, version)
        return rows[0]["seen"] if rows else None


def _make_live(database: sqlite3.Connection, model: str, version: str) -> None:
    highest = "SELECT coalesce(max(live), 0) FROM versions"
    database.execute(f"UPDATE versions SET live = 1 + ({highest}) WHERE model = ? AND version = ?", (model, version))
