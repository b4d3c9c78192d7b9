"""Records to JSON Lines, JSON, CSV or TSV, and pages to HTML."""

import csv
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from newszoo.errors import InputError, listing

Records = Iterable[Mapping[str, Any]]
SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv")
to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that becomes `path` on success. On failure what was there stays."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    if (path.parent / "manifest.json").exists() and (path.parent / "model.onnx").exists():
        raise InputError(f"{path} is inside a checkpoint, which never changes. Write somewhere else.")
    target = path.resolve()
    # A device or a pipe is written to, never replaced.
    is_stream = path.exists() and not path.is_file()
    partial = path if is_stream else target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        partial.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        if not is_stream:
            if target.exists():
                partial.chmod(target.stat().st_mode)
            partial.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
    finally:
        if not is_stream and partial.exists():
            partial.unlink()


def write_records(records: Records, path: Path) -> None:
    """Write in the format that the name's ending gives."""
    if (suffix := path.suffix.lower() or ".jsonl") not in SUFFIXES:
        raise InputError(f"{path}: cannot write {suffix} files. End the name in one of {listing(SUFFIXES)}.")
    is_sheet = suffix in (".csv", ".tsv")
    # Excel reads UTF-8 only after a byte-order mark.
    encoding = "utf-8-sig" if is_sheet else "utf-8"
    with (
        replacing(path) as partial,
        partial.open("w", encoding=encoding, errors="backslashreplace", newline="") as file,
    ):
        if is_sheet:
            _write_sheet(records, file, "," if suffix == ".csv" else "\t")
        elif suffix == ".json":
            file.write("[")
            file.writelines(f"{',' if number else ''}\n{to_json(each)}" for number, each in enumerate(records))
            file.write("\n]\n")
        else:
            write_lines(records, file)


def check_page_name(path: str | os.PathLike[str]) -> None:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: the name of a report ends in .html.")


def write_page(html: str, path: str | os.PathLike[str]) -> None:
    with replacing(Path(path).expanduser()) as partial:
        partial.write_text(html, "utf-8", errors="replace")


def write_lines(records: Records, file: TextIO) -> None:
    file.writelines(f"{to_json(record)}\n" for record in records)


def _write_sheet(records: Records, file: TextIO, separator: str) -> None:
    writer = csv.writer(file, delimiter=separator)
    for number, record in enumerate(records):
        if number == 0:
            writer.writerow(record)
        writer.writerow(map(_inert, record.values()))


def _inert(value: Any) -> Any:
    """A cell that a spreadsheet will not run as a formula."""
    if isinstance(value, list | dict):
        return to_json(value)
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return value if value[1:].isdecimal() and value[0] == "-" else f"'{value}"
    return value
