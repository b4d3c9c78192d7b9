"""Open a file of any supported kind, going by its content."""

import gzip
import io
import json
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from newszoo.errors import InputError, listing, require
from newszoo.tables import cells
from newszoo.tables.delimited import read_delimited
from newszoo.tables.roles import Schema
from newszoo.tables.rows import CHUNK_ROWS, HEADER_WITHIN, Chunk, find_header, from_grid, from_records, tell_of_preamble

ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp950", "cp1252"]
SAMPLE_BYTES = 1 << 20
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*(\{\s*["}]|"|\]\s*$))')
_UNREADABLE = "is not text in UTF-8, UTF-16, GB18030, Big5 or Windows-1252. Save it again as UTF-8."


def read_file(path: Path, schema: Schema) -> Iterator[Chunk]:
    source = "standard input" if str(path) == "-" else str(path)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        with ExitStack() as stack:
            file: Any = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
            if not file.seekable():
                pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(pipe, file)
            if _opening(file, 2) == b"\x1f\x8b":
                file = stack.enter_context(gzip.open(file))
            magic = _opening(file, 4)
            if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
                yield from _read_workbook(file, schema, source)
            elif magic == b"PAR1":
                yield from from_records(enumerate(_parquet_records(file, source), 1), schema, source, "row")
            else:
                yield from _read_text(file, schema, source, suffix)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{source}: the gzip file is damaged or cut off ({error}). Copy it again.") from None
    except UnicodeError:
        raise InputError(f"{source}: part of the file {_UNREADABLE}") from None
    except OSError as error:
        raise InputError(f"{source}: {error.strerror or error}. Check the path.") from None


def _opening(file: IO[bytes], size: int) -> bytes:
    file.seek(0)
    opening = file.read(size)
    file.seek(0)
    return opening


def decode(data: bytes, source: str) -> tuple[str, str]:
    """The text, with Unix line ends, and its encoding."""
    import charset_normalizer

    # Bytes are seldom valid UTF-8 by chance, but a few Chinese words can look as tidy in Windows-1252.
    matches = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS)
    if (match := min(matches, key=lambda each: each.encoding != "utf_8", default=None)) is None:
        raise InputError(f"{source}: the file {_UNREADABLE}")
    encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
    return io.TextIOWrapper(io.BytesIO(data), encoding).read(), encoding


def read_text(path: Path) -> str:
    try:
        return decode(path.expanduser().read_bytes(), str(path))[0]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path and its permissions.") from None


def _read_text(file: IO[bytes], schema: Schema, source: str, suffix: str) -> Iterator[Chunk]:
    data = _opening(file, SAMPLE_BYTES)
    if len(data) == SAMPLE_BYTES:
        # End on a whole character: these bytes are no part of a longer one in any of the encodings.
        end = max(data.rfind(mark) for mark in (b"\n", b"\r", b'"')) + 1 or len(data)
        data = data[: end + end % 2 if data.startswith(b"\xff\xfe") else end]
    sample, encoding = decode(data, source)
    if not sample.strip():
        raise InputError(f"{source}: the file is empty. Give one with a header and rows.")
    lines = io.TextIOWrapper(file, encoding)
    is_json = suffix in (".json", ".jsonl", ".ndjson")
    if not is_json and (suffix in (".csv", ".tsv") or not _JSON_START.match(sample)):
        return read_delimited(lines, sample, schema, source, suffix)
    first, _, rest = sample.lstrip().partition("\n")
    if not first.startswith("[") and (
        suffix in (".jsonl", ".ndjson") or (rest.strip() and first.rstrip().endswith("}"))
    ):
        return from_records(_json_lines(lines, source), schema, source, "line")
    return from_records(enumerate(_json_records(lines.read(), schema, source), 1), schema, source, "record")


def _parse_json(text: str, source: str, first_line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        where = f"line {first_line + error.lineno - 1}, column {error.colno}"
        raise InputError(f"{source}, {where}: broken JSON ({error.msg}). Mend or remove it.") from None
    except (RecursionError, ValueError) as error:
        raise InputError(f"{source}, line {first_line}: unusable JSON ({error}). Mend or remove it.") from None


def _json_lines(lines: Iterable[str], source: str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, 1):
        if line := line.strip():
            yield number, _parse_json(line.removeprefix("\ufeff"), source, number)


def _json_records(text: str, schema: Schema, source: str) -> list[Any]:
    """A list of records, one record, or an object around one list of them."""
    document = _parse_json(text, source, 1)
    if isinstance(document, dict):
        lists = [each for each in document.values() if isinstance(each, list) and each and isinstance(each[0], dict)]
        if len(lists) == 1 and not schema.missing(schema.present(lists[0][0])):
            return lists[0]
    return document if isinstance(document, list) else [document]


def _parquet_records(file: IO[bytes], source: str) -> Iterator[dict[str, Any]]:
    require("parquet", f"{source}: reading Parquet")
    import pyarrow.parquet

    try:
        for batch in pyarrow.parquet.ParquetFile(file).iter_batches(CHUNK_ROWS):
            yield from batch.to_pylist()
    except pyarrow.ArrowException as error:
        raise InputError(f"{source}: the Parquet file is damaged ({error}). Export it again.") from None


def _sheet_rows(sheet: Any) -> list[list[Any]]:
    """A cell merged down a column, as a category often is, belongs to each of those rows."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows


def _read_workbook(file: IO[bytes], schema: Schema, source: str) -> Iterator[Chunk]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(file)
        sheets = {name: _sheet_rows(book.get_sheet_by_name(name, load_merged_cells=True)) for name in book.sheet_names}
    except CalamineError as error:
        raise InputError(f"{source}: not a workbook that can be read ({error}). Save it again as .xlsx.") from None
    headers = {name: find_header(rows[:HEADER_WITHIN], schema)[1] for name, rows in sheets.items() if rows}
    if not headers:
        raise InputError(f"{source}: the workbook is empty. Give one with a header and rows.")
    fitting = [name for name, at in headers.items() if not schema.missing(schema.present(sheets[name][at]))]
    if len(fitting) > 1:
        raise InputError(
            f"{source}: the sheets {listing(fitting)} each hold a table. Save one by itself, or join them."
        )
    name = (fitting or list(headers))[0]
    header, *rows = ([cells.spelled(cell) for cell in row] for row in sheets[name][headers[name] :])
    tell_of_preamble(source, headers[name])
    return from_grid(header, enumerate(rows, headers[name] + 2), schema, source, "row")
