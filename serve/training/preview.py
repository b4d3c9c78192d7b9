"""The first rows of an upload, and the role that each column would play. This runs as a process of its own."""

import json
import logging
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from newszoo.errors import InputError
from newszoo.registry import Task
from newszoo.tables import cells
from newszoo.tables.reader import read_table
from newszoo.tables.roles import OTHER, Schema
from newszoo.tables.writer import to_json

ROWS, CHARACTERS = 8, 160


@dataclass(frozen=True)
class _Whole(Schema):
    """Finds the header as training does, but reads every column by its name, and refuses none."""

    header: dict[str, None] = field(default_factory=dict)

    def demand(self, header: Sequence[Any], source: str) -> None:
        pass

    def match(self, header: Sequence[Any], source: str) -> dict[str, int]:
        named = {cells.text(name): at for at, name in enumerate(header) if cells.folded(name)}
        self.header.update(dict.fromkeys(named))
        return {OTHER + name: at for name, at in named.items()}


def _opening(path: Path, schema: _Whole) -> tuple[list[str], list[list[str]]]:
    chunk = next(read_table(path, schema))
    header = [name for name in schema.header if OTHER + name in chunk.columns]
    columns = [[_shown(cell) for cell in chunk.columns[OTHER + name][:ROWS]] for name in header]
    return header, list(map(list, zip(*columns, strict=True)))


def _shown(cell: Any) -> str:
    text = json.dumps(cell, ensure_ascii=False, default=str) if isinstance(cell, list | dict) else str(cell)
    return "" if cell is None else text[:CHARACTERS] + "…" * (len(text) > CHARACTERS)


def preview(path: Path, task: str, columns: dict[str, str], ignore: list[str]) -> dict[str, Any]:
    """`problem` is why training would refuse this header, if it would."""
    schema = Task(task).schema.using(columns, ignore)
    header, rows = list[str](), list[list[str]]()
    with suppress(InputError):
        header, rows = _opening(path, _Whole(schema.roles, schema.needs, schema.columns))
    if not schema.present(header):
        # With no name of a role to go by, the header is the first row that is as full as the rest.
        header, rows = _opening(path, _Whole((), ()))
    roles, problem = {}, None
    try:
        roles = {role: header[at] for role, at in schema.match(header, str(path)).items() if not role.startswith(OTHER)}
        schema.demand(header, str(path))
    except InputError as error:
        problem = str(error)
    return {"header": header, "rows": rows, "columns": roles, "problem": problem}


if __name__ == "__main__":
    logging.disable()
    try:
        print(to_json(preview(Path(sys.argv[1]), **json.load(sys.stdin))).encode(errors="replace").decode())
    except InputError as error:
        sys.exit(f"error: {error}")
