"""Uploaded files. The name that a file came with is only ever shown, and is never a path."""

import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from newszoo.serve.refusal import Refusal
from newszoo.serve.store import Store, flushed

# The readers take hints from these.
_ENDING = re.compile(r"(\.(csv|tsv|txt|json|jsonl|ndjson|xlsx|xls|parquet|bin|vec))?(\.gz)?$", re.IGNORECASE)


@dataclass(frozen=True)
class Upload:
    name: str
    path: Path


def stored_name(name: str) -> str:
    found = _ENDING.search(name)
    return f"upload{found[0].lower() if found else ''}"


class Uploads:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, file: Path, name: str) -> dict[str, Any]:
        """`file` is alone in a folder of the store's scratch."""
        row, folder = (name, file.name, file.stat().st_size, time.time()), flushed(file.parent)
        with self._store.writing() as database:
            number = database.execute("INSERT INTO uploads VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
            self._store.place(folder, "uploads", number)
        return {"id": number, "name": name, "size": row[2], "added": row[3]}

    def listed(self) -> list[dict[str, Any]]:
        return self._store.rows("SELECT id, name, size, added FROM uploads ORDER BY id DESC")

    def get(self, number: int) -> Upload:
        for row in self._store.rows("SELECT * FROM uploads WHERE id = ?", str(number)):
            return Upload(row["name"], self._store.folder / "uploads" / str(row["id"]) / row["file"])
        raise Refusal(404, f"There is no upload {number}. Upload the file again.")

    def delete(self, number: int) -> None:
        """Jobs that were given it keep their own copy."""
        self.get(number)
        self._store.change("DELETE FROM uploads WHERE id = ?", number)
        self._store.sweep()
