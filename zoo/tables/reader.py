"""The one way in for tables: files, folders, records and datasets."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from newszoo.collector import collector_paused
from newszoo.errors import InputError
from newszoo.tables.files import read_file, read_text
from newszoo.tables.roles import HEADLINE_CHARACTERS, Schema
from newszoo.tables.rows import Chunk, from_columns, from_records

log = logging.getLogger(__name__)
# A path, records (mappings or lone texts), or a data frame.
Data = str | os.PathLike[str] | Iterable[Any]


def read_table(data: Data, schema: Schema) -> Iterator[Chunk]:
    """Read in chunks. A row with no id gets its number, from 1. A file with no rows is refused."""
    rows, chunks = 0, _chunks(data, schema)
    for chunk in iter(collector_paused()(lambda: next(chunks, None)), None):
        if (ids := chunk.columns.get("id")) and None in ids:
            chunk.numbered = [row for row, own in enumerate(ids) if own is None]
            for row in chunk.numbered:
                ids[row] = rows + row + 1
        rows += len(chunk)
        yield chunk
    if not rows and isinstance(data, str | os.PathLike):
        raise InputError(f"{data}: there are no rows. Add some under the header.")


def _chunks(data: Data, schema: Schema) -> Iterator[Chunk]:
    if isinstance(data, str | os.PathLike):
        path = Path(data).expanduser()
        if path.is_dir():
            return from_records(_folder_records(path, schema), schema, str(path), "file")
        return read_file(path, schema)
    if hasattr(data, "iterrows"):
        frame: Any = data
        columns = [
            column.astype(object).where(column.notna(), None).tolist() if column.hasnans else column.tolist()
            for _, column in frame.items()
        ]
        return from_columns(list(frame.columns), columns, schema, "the frame")
    if isinstance(data, Mapping):
        data = [data]
    if not isinstance(data, Iterable) or isinstance(data, bytes):
        raise InputError(f"Expected a path or a list of records, not {type(data).__name__}.")
    return from_records(enumerate(data, 1), schema, "the records", "number")


def _folder_records(folder: Path, schema: Schema) -> Iterator[tuple[str, dict[str, str]]]:
    """A folder for each category, with a text file for each article, whose first line may be its title."""
    files = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    files = [path for path in files if not any(part.startswith(".") for part in path.parts)]
    texts = [path for path in files if path.suffix.lower() in (".txt", "") or path.suffix[1:].isdigit()]
    if any(len(path.parts) > 1 for path in texts):
        texts = [path for path in texts if len(path.parts) > 1]
    if not texts:
        raise InputError(f"{folder}: there are no .txt files. Give a table, or a folder for each category.")
    if len(texts) < len(files):
        log.warning("%s: skipped %d files that are not a category's text", folder, len(files) - len(texts))
    for path in texts:
        text = read_text(folder / path).strip()
        title, _, body = text.partition("\n")
        has_title = len(title) <= HEADLINE_CHARACTERS and not schema.reads_one_text
        record = {"title": title, "body": body} if has_title else schema.lone_text(text)
        category = {"category": path.parts[0]} if len(path.parts) > 1 else {}
        yield path.as_posix(), {"id": path.as_posix(), **record, **category}
