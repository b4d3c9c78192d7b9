"""What changes after training, in one SQLite file that any number of processes share.

A record is kept as the user gave it, beside what a checkpoint derived from it. Each write has the next revision,
so that a reader can ask for what has changed since it last looked.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from newszoo.errors import InputError

STATE_VERSION, FILE = 1, "state.sqlite"
# "NZOO", by which the file is told from another program's.
APPLICATION_ID = 0x4E5A4F4F
WAIT_SECONDS, PAGE_ROWS = 60, 2_000
_SCHEMA = (
    """CREATE TABLE records (task TEXT NOT NULL, key TEXT NOT NULL, revision INTEGER NOT NULL,
       record BLOB, version TEXT, derived BLOB, UNIQUE (task, key))""",
    "CREATE INDEX records_by_revision ON records (task, revision)",
    f"PRAGMA user_version = {STATE_VERSION}",
    f"PRAGMA application_id = {APPLICATION_ID}",
)


@dataclass
class Entry:
    """`record` is None once removed. `derived` is what the checkpoint of some `version` made of it."""

    key: str
    record: dict[str, Any] | None
    version: str | None = None
    derived: bytes | None = None
    revision: int = 0


class Store:
    """One task's records in a state folder. Reading creates nothing."""

    def __init__(self, folder: Path, task: str) -> None:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file. Give --state a folder.")
        if (folder / "manifest.json").exists():
            raise InputError(f"{folder} is a checkpoint, which never changes. Give --state another folder.")
        self.path, self.task = folder.absolute() / FILE, task

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, WAIT_SECONDS, isolation_level=None)) as database:
                yield database
        except (sqlite3.Error, OSError) as error:
            raise InputError(f"Cannot use {self.path}: {error}. Nothing in it was changed.") from None

    def _is_set_up(self, database: sqlite3.Connection) -> bool:
        owner, version, tables = database.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and owner != APPLICATION_ID:
            raise InputError(f"{self.path} is another program's database. Give --state another folder.")
        if version > STATE_VERSION:
            raise InputError(f"{self.path} has version {version}, and this newszoo reads {STATE_VERSION}. Upgrade it.")
        return bool(tables)

    def changes(self, since: int) -> Iterator[list[Entry]]:
        """Pages of the entries written after a revision, oldest first, as they stood at one moment."""
        if not self.path.exists():
            return
        with self._connected() as database:
            if self._is_set_up(database):
                rows = database.execute(
                    "SELECT key, record, version, derived, revision FROM records "
                    "WHERE task = ? AND revision > ? ORDER BY revision",
                    (self.task, since),
                )
                while page := list(islice(rows, PAGE_ROWS)):
                    yield [Entry(json.loads(key), json.loads(record or "null"), *rest) for key, record, *rest in page]

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction. A connection that closes before its commit, however it does, leaves no trace."""
        with self._connected() as database:
            if not self._is_set_up(database):
                # Readers go on during a write. SQLite refuses without waiting if another process is setting this too.
                with suppress(sqlite3.OperationalError):
                    database.execute("PRAGMA journal_mode = WAL")
            # A removed record's text is overwritten.
            database.execute("PRAGMA secure_delete = ON")
            database.execute("BEGIN IMMEDIATE")
            for statement in () if self._is_set_up(database) else _SCHEMA:
                database.execute(statement)
            yield database
            database.execute("COMMIT")

    def write(self, entries: Iterable[Entry]) -> int:
        """Store all of the entries or none, and count those that differ from what was there."""
        with self._writing() as database:
            (last,) = database.execute("SELECT max(revision) FROM records WHERE task = ?", (self.task,)).fetchone()
            rows = (
                (
                    self.task,
                    json.dumps(each.key),
                    revision,
                    each.record and _dumps(each.record),
                    each.version,
                    each.derived,
                )
                for revision, each in enumerate(entries, (last or 0) + 1)
            )
            return database.executemany(
                "INSERT INTO records VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (task, key) DO UPDATE "
                "SET revision = excluded.revision, record = excluded.record, version = excluded.version, "
                "derived = excluded.derived WHERE record IS NOT excluded.record",
                rows,
            ).rowcount

    def add(self, entries: Sequence[Entry], new: int) -> dict[str, int]:
        """Write records, of which the model lacked `new`, and count what became of them."""
        written = max(self.write(entries), new)
        return {"added": new, "replaced": written - new, "unchanged": len(entries) - written}

    def keep_derived(self, entries: Iterable[Entry]) -> None:
        """Save what was derived anew, unless its record has changed meanwhile."""
        with self._writing() as database:
            database.executemany(
                "UPDATE records SET version = ?, derived = ? WHERE task = ? AND revision = ?",
                ((each.version, each.derived, self.task, each.revision) for each in entries),
            )


def _dumps(record: dict[str, Any]) -> bytes:
    """Half of a surrogate pair is no UTF-8, and is kept as its JSON escape."""
    return json.dumps(record, ensure_ascii=False, sort_keys=True).encode(errors="backslashreplace")
