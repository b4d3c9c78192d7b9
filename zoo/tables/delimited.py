"""CSV and TSV files, with or without a header."""

import csv
import io
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from statistics import mean

from newszoo.errors import InputError, listing
from newszoo.tables.roles import Schema, lone_text
from newszoo.tables.rows import HEADER_WITHIN, Chunk, find_header, from_grid, from_records

log = logging.getLogger(__name__)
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
    if not is_header and not schema.columns and (records := _headerless(lines, sample, source, suffix)):
        return from_records(records, schema, source, "line")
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


def _headerless(
    lines: Iterable[str], sample: str, source: str, suffix: str
) -> Iterator[tuple[int, dict[str, str]]] | None:
    """Lines of `label<TAB>text` or `text<TAB>label`, or in a .txt file of text alone. None if it is neither."""
    pairs = [line.split("\t") for line in sample.split("\n")[:2000] if line.strip()]
    width = Counter(map(len, pairs)).most_common(1)[0][0] if pairs else 0
    if width == 1 and suffix == ".txt" and "\t" not in sample:
        return ((number, lone_text(line)) for number, line in _filled(lines, source))
    if width != 2:
        return None
    sides = list(zip(*(pair for pair in pairs if len(pair) == 2), strict=True))
    label = min((0, 1), key=lambda side: (len(set(sides[side])), mean(map(len, sides[side]))))
    labels, texts = sides[label], sides[1 - label]
    stands_apart = labels.count(labels[0]) == 1 and len(texts[0]) < mean(map(len, texts)) / 2
    if len(set(labels)) > 0.8 * len(labels) > 8 or (
        stands_apart and " " not in texts[0].strip() and len(texts[0]) < 12
    ):
        return None

    def records() -> Iterator[tuple[int, dict[str, str]]]:
        for number, line in _filled(lines, source):
            if "\t" not in line:
                raise InputError(
                    f"{source}, line {number}: {listing([line])} has no tab. Put one between label and text."
                )
            parts = line.rsplit("\t", 1) if label else line.split("\t", 1)
            yield number, {**lone_text(parts[1 - label]), "category": parts[label]}

    return records()


def _filled(lines: Iterable[str], source: str) -> Iterator[tuple[int, str]]:
    blank = 0
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield number, line.rstrip("\n")
        else:
            blank += 1
    if blank:
        log.warning("%s: skipped %d blank lines", source, blank)
