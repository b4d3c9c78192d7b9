"""The server's own folder: one SQLite file, and a folder for each checkpoint, upload and job that it lists.

A folder is made in `scratch/`, and moved into place inside the transaction that lists it. So whatever is listed is
whole, and whatever is not can be removed.
"""

import os
import shutil
import sqlite3
import tempfile
import time
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from newszoo.database import Database
from newszoo.errors import InputError, StorageError

STORE_VERSION, FILE = 1, "server.sqlite"
# "NZSV".
APPLICATION_ID = 0x4E5A5356
# Given up when the disk is full, so that a failure can still be recorded, and something deleted.
RESERVE_BYTES = 4 * 2**20
STALE_SECONDS = 3_600
_SCHEMA = (
    # A model's live version has its highest `live` number, and the next highest is what a rollback returns to.
    """CREATE TABLE versions (model TEXT NOT NULL, version TEXT NOT NULL, checkpoint TEXT NOT NULL, task TEXT NOT NULL,
       added REAL NOT NULL, live INTEGER, job INTEGER, seen BLOB, UNIQUE (model, version))""",
    """CREATE TABLE uploads (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, file TEXT NOT NULL,
       size INTEGER NOT NULL, added REAL NOT NULL)""",
    """CREATE TABLE jobs (id INTEGER PRIMARY KEY AUTOINCREMENT, request TEXT NOT NULL, names TEXT NOT NULL,
       status TEXT NOT NULL, reason TEXT, device TEXT, kills INTEGER NOT NULL DEFAULT 0,
       added REAL NOT NULL, started REAL, finished REAL)""",
    """CREATE TABLE reviews (id INTEGER PRIMARY KEY AUTOINCREMENT, model TEXT NOT NULL, key TEXT NOT NULL,
       title TEXT NOT NULL, body TEXT NOT NULL, ranking TEXT NOT NULL, category TEXT, UNIQUE (model, key))""",
)
_LISTED = {
    "checkpoints": "SELECT checkpoint FROM versions",
    "uploads": "SELECT id FROM uploads",
    "jobs": "SELECT id FROM jobs",
}


class Store:
    """With no `folder`, a temporary one, which goes when this does."""

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        held = ExitStack()
        self.close = weakref.finalize(self, held.close)
        folder = folder or held.enter_context(
            tempfile.TemporaryDirectory(prefix="newszoo-", ignore_cleanup_errors=True)
        )
        self.folder = Path(folder).expanduser().resolve()
        self._file = Database(self.folder / FILE, _SCHEMA, STORE_VERSION, APPLICATION_ID, "--store")
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            if (names := set(os.listdir(self.folder)) - {"lost+found"}) and FILE not in names:
                raise InputError(f"{self.folder} holds other files. Give --store a new or empty folder.")
            with self._file.writing():
                for name in ("scratch", *_LISTED):
                    (self.folder / name).mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot use {self.folder}: {error.strerror}. Give --store another folder.") from None
        # While one connection is open, SQLite keeps the files that it could not make again on a full disk.
        anchor = sqlite3.connect(self._file.path, check_same_thread=False)
        held.callback(anchor.close)
        anchor.execute("SELECT count(*) FROM versions").fetchall()

    def rows(self, query: str, *values: Any) -> list[dict[str, Any]]:
        with self._file.connected() as database:
            database.row_factory = sqlite3.Row
            return list(map(dict, database.execute(query, values)))

    @property
    def free_bytes(self) -> int:
        return shutil.disk_usage(self.folder).free

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        reserve = self.folder / "reserve"
        with suppress(OSError):
            if (free := self.free_bytes) < RESERVE_BYTES // 4:
                reserve.unlink()
            elif free > 4 * RESERVE_BYTES and not reserve.exists():
                reserve.write_bytes(os.urandom(RESERVE_BYTES))
        with self._file.writing() as database:
            yield database

    def change(self, statement: str, *values: Any) -> int:
        """Returns the number of rows that were changed."""
        with self.writing() as database:
            return database.execute(statement, values).rowcount

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        try:
            with tempfile.TemporaryDirectory(dir=self.folder / "scratch") as folder:
                yield Path(folder)
        except OSError as error:
            raise StorageError(f"The server cannot write: {error.strerror}. Delete some jobs or uploads.") from None

    def place(self, folder: Path, kind: str, key: object) -> None:
        """Call this inside the transaction that lists `key` for the first time, with a folder that is `flushed`."""
        target = self.folder / kind / str(key)
        shutil.rmtree(target, ignore_errors=True)
        folder.rename(target)
        _flush(target.parent)

    def sweep(self) -> None:
        """Remove what is no longer listed, and what a killed process left."""
        trash = self.folder / "scratch"
        with self.writing() as database:
            for kind, query in _LISTED.items():
                listed = {str(key) for (key,) in database.execute(query)}
                for path in (each for each in (self.folder / kind).iterdir() if each.name not in listed):
                    path.rename(trash / f"{os.urandom(8).hex()}.deleted")
        for path in trash.iterdir():
            with suppress(OSError):
                touched = max(each.stat().st_ctime for each in (path, *path.rglob("*")))
                if path.suffix == ".deleted" or time.time() - touched > STALE_SECONDS:
                    shutil.rmtree(path)


def flushed(folder: Path) -> Path:
    """Make a folder's contents outlast a power cut."""
    for path in (*folder.rglob("*"), folder):
        _flush(path)
    return folder


def _flush(path: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def share_file(source: str | Path, target: str | Path) -> None:
    """Files in the store never change, so two folders can hold one."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)
