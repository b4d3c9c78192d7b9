"""CSV and TSV files, with or without a header."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import islice

from newszoo.errors import InputError
from newszoo.tables.headerless import headerless_records
from newszoo.tables.roles import Schema
from newszoo.tables.rows import HEADER_WITHIN, Chunk, find_header, from_grid, from_records, tell_of_preamble

SEPARATORS = ",\t;|，"
FIELD_CHARACTERS = 1 << 24


def read_delimited(lines: Iterable[str], sample: str, schema: Schema, source: str, suffix: str) -> Iterator[Chunk]:
    """The header is the line, and the separator the one, under which the most role names appear."""
    csv.field_size_limit(max(csv.field_size_limit(), FIELD_CHARACTERS))
    opening = list(islice(io.StringIO(sample), HEADER_WITHIN))
    grids = {
        mark: [next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for line in opening]
        for mark in SEPARATORS
    }
    found = {mark: find_header(grid, schema) for mark, grid in grids.items()}
    first = next(at for at, line in enumerate([*opening, "."]) if line.strip()) % len(opening)
    separator = max(SEPARATORS, key=lambda m: (found[m][0], -found[m][1], len(grids[m][found[m][1] or first])))
    roles, at = found[separator]
    header = grids[separator][at if roles else first]

    is_header = roles and (at == first or not schema.missing(schema.present(header)))
    if not is_header and not schema.columns and (records := headerless_records(lines, sample, schema, source, suffix)):
        return from_records(records, schema, source, "line")
    tell_of_preamble(source, at)
    # Tab-separated files come both with Excel's quoting and with none.
    quoted = separator != "\t" or _parses_with_quotes(sample)
    return from_grid(header, _rows(lines, at + 1, separator, quoted, source), schema, source, "line")


def _parses_with_quotes(sample: str) -> bool:
    try:
        for _ in csv.reader(io.StringIO(sample), delimiter="\t", strict=True):
            pass
    except csv.Error as error:
        return "end of data" in str(error) and len(sample) > 100_000
    return True


def _rows(
    lines: Iterable[str], skip: int, separator: str, quoted: bool, source: str
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        islice(lines, skip, None),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    start = skip + 1
    try:
        for row in reader:
            yield start, row
            start = skip + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{source}, line {start}: a quoted cell is broken ({error}). "
            "Close its quote, and write a quote inside a cell twice."
        ) from None
