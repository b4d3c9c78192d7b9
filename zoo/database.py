"""A versioned SQLite file that any number of processes share."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from newszoo.errors import InputError, StorageError

WAIT_SECONDS = 60


@dataclass(frozen=True)
class Database:
    """`application_id` tells the file from another program's, and `option` is how the user chose its folder."""

    path: Path
    schema: Sequence[str]
    version: int
    application_id: int
    option: str

    @contextmanager
    def connected(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, WAIT_SECONDS, isolation_level=None)) as database:
                yield database
        except (sqlite3.Error, OSError) as error:
            raise StorageError(f"Cannot use {self.path}: {error}. Nothing in it was changed.") from None

    def is_set_up(self, database: sqlite3.Connection) -> bool:
        owner, version, tables = database.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and owner != self.application_id:
            raise InputError(f"{self.path} is another program's database. Give {self.option} another folder.")
        if version > self.version:
            raise InputError(f"{self.path} has version {version}, and this newszoo reads {self.version}. Upgrade it.")
        return bool(tables)

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction. A connection that closes before its commit, however it does, leaves no trace."""
        with self.connected() as database:
            if not self.is_set_up(database):
                # Readers go on during a write. SQLite refuses without waiting if another process is setting this too.
                with suppress(sqlite3.OperationalError):
                    database.execute("PRAGMA journal_mode = WAL")
            # A removed record's text is overwritten.
            database.execute("PRAGMA secure_delete = ON")
            database.execute("BEGIN IMMEDIATE")
            if not self.is_set_up(database):
                marks = (f"PRAGMA user_version = {self.version}", f"PRAGMA application_id = {self.application_id}")
                for statement in (*self.schema, *marks):
                    database.execute(statement)
            yield database
            database.execute("COMMIT")
