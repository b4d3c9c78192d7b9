"""What changes after training, in one SQLite file that any number of processes share.

A record is kept as the user gave it, beside what a checkpoint derived from it. Each write has the next revision,
so that a reader can ask for what has changed since it last looked.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from newszoo.database import Database
from newszoo.errors import InputError

STATE_VERSION, FILE = 1, "state.sqlite"
# "NZOO", by which the file is told from another program's.
APPLICATION_ID = 0x4E5A4F4F
PAGE_ROWS = 2_000
_SCHEMA = (
    """CREATE TABLE records (task TEXT NOT NULL, key TEXT NOT NULL, revision INTEGER NOT NULL,
       record BLOB, version TEXT, derived BLOB, UNIQUE (task, key))""",
    "CREATE INDEX records_by_revision ON records (task, revision)",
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
        self._file = Database(self.path, _SCHEMA, STATE_VERSION, APPLICATION_ID, "--state")

    def changes(self, since: int) -> Iterator[list[Entry]]:
        """Pages of the entries written after a revision, oldest first, as they stood at one moment."""
        if not self.path.exists():
            return
        with self._file.connected() as database:
            if self._file.is_set_up(database):
                rows = database.execute(
                    "SELECT key, record, version, derived, revision FROM records "
                    "WHERE task = ? AND revision > ? ORDER BY revision",
                    (self.task, since),
                )
                while page := list(islice(rows, PAGE_ROWS)):
                    yield [Entry(json.loads(key), json.loads(record or "null"), *rest) for key, record, *rest in page]

    def write(self, entries: Iterable[Entry]) -> int:
        """Store all of the entries or none, and count those that differ from what was there."""
        with self._file.writing() as database:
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
        with self._file.writing() as database:
            database.executemany(
                "UPDATE records SET version = ?, derived = ? WHERE task = ? AND revision = ?",
                ((each.version, each.derived, self.task, each.revision) for each in entries),
            )


def _dumps(record: dict[str, Any]) -> bytes:
    """Half of a surrogate pair is no UTF-8, and is kept as its JSON escape."""
    return json.dumps(record, ensure_ascii=False, sort_keys=True).encode(errors="backslashreplace")
