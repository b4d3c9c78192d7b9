"""Rows of any source as chunks of typed columns."""

import logging
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress, islice
from operator import itemgetter
from typing import Any

from newszoo.errors import InputError, listing
from newszoo.tables import cells
from newszoo.tables.roles import Schema

log = logging.getLogger(__name__)
CHUNK_ROWS = 2_000
# Titles, export notes and blank rows may stand above a header.
HEADER_WITHIN = 30
_TOTALS = {"total", "totals", "grand total", "sum", "合计", "总计", "合計", "總計"}


@dataclass
class Chunk:
    """Some rows: a list of values for each role, and each row's place in its source, for messages."""

    columns: dict[str, list[Any]]
    source: str
    unit: str
    places: Sequence[int | str]
    # The roles that the source has a column for.
    given: Collection[str] = ()
    # The rows that came with no id, and were given their number.
    numbered: Collection[int] = ()

    def __len__(self) -> int:
        return len(self.places)

    def where(self, row: int) -> str:
        return f"{self.source}, {self.unit} {self.places[row]}"

    @classmethod
    def join(cls, chunks: Iterable["Chunk"]) -> "Chunk":
        """One chunk of all the rows. A column that only some have is empty in the rest."""
        whole, places, given, numbered = (
            cls({}, "the records", "number", ()),
            list[int | str](),
            set[str](),
            list[int](),
        )
        for chunk in chunks:
            for name in dict.fromkeys([*whole.columns, *chunk.columns]):
                if name not in whole.columns:
                    whole.columns[name] = [None] * len(places)
                whole.columns[name] += chunk.columns.get(name) or [None] * len(chunk)
            numbered += [len(places) + row for row in chunk.numbered]
            places += chunk.places
            given.update(chunk.given)
            whole = cls(whole.columns, chunk.source, chunk.unit, places, given, numbered)
        return whole

    def with_own_ids(self, remedy: str = "An update needs one for each row.") -> "Chunk":
        if self.numbered:
            raise InputError(f"{self.where(min(self.numbered))}: there is no id. {remedy}")
        return self

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in zip(*self.columns.values(), strict=True)]

    def has_text(self) -> list[bool]:
        return [bool(title or body) for title, body in zip(self.columns["title"], self.columns["body"], strict=True)]

    def take(self, rows: Sequence[int]) -> "Chunk":
        columns = {name: [column[row] for row in rows] for name, column in self.columns.items()}
        return Chunk(columns, self.source, self.unit, [self.places[row] for row in rows], self.given)

    def with_text(self) -> "Chunk":
        return self.take(list(compress(range(len(self)), self.has_text())))


class TextFilter:
    """Passes on the rows that have a text, and tells at the end how many it `skipped`."""

    skipped = 0

    def rows(self, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        for chunk in chunks:
            kept = chunk.with_text()
            self.skipped += len(chunk) - len(kept)
            yield kept
        if self.skipped:
            log.warning("Skipped %d rows with no text", self.skipped)


def refuse_repeated_ids(chunk: Chunk, keys: Iterable[str], places: dict[str, str]) -> None:
    """`places` holds where each id of the earlier chunks stood, and gains this one's."""
    for row, key in enumerate(keys):
        if key in places:
            raise InputError(
                f"{chunk.where(row)}: the id {key!r} is repeated from {places[key]}. Give each row its own."
            )
        places[key] = f"{chunk.unit} {chunk.places[row]}"


def _typed(raw: Mapping[str, list[Any]], schema: Schema, chunk: Chunk) -> Chunk:
    chunk.columns, chunk.given = dict(raw), set(raw)
    for role in schema.roles:
        if role.name not in raw:
            chunk.columns[role.name] = [role.convert and role.convert(None)] * len(chunk)
        elif role.convert:
            values: list[Any] = []
            try:
                values.extend(map(role.convert, raw[role.name]))
            except ValueError as error:
                raise InputError(f"{chunk.where(len(values))}: the {role.name} {error}.") from None
            chunk.columns[role.name] = values
    if schema.derive:
        schema.derive(chunk)
    return chunk


def _in_chunks(items: Iterable[Any]) -> Iterator[list[Any]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, CHUNK_ROWS)):
        yield chunk


def from_records(records: Iterable[tuple[int | str, Any]], schema: Schema, source: str, unit: str) -> Iterator[Chunk]:
    """Read (place, record) pairs. A record is a mapping or a lone text, and may leave out any role."""
    layouts: dict[tuple[Any, ...], dict[str, Any]] = {}
    for number, pairs in enumerate(_in_chunks(records)):
        places, rows = zip(*pairs, strict=True)
        chunk = Chunk({}, source, unit, places)
        if set(map(type, rows)) != {dict}:
            rows = tuple(_as_mapping(row, schema, chunk, at) for at, row in enumerate(rows))
        headers = list(map(tuple, rows))
        distinct = dict.fromkeys(headers)
        if number == 0 and any(distinct):
            schema.demand(list(dict.fromkeys(chain(*distinct))), source)
        for header in distinct.keys() - layouts.keys():
            where = chunk.where(headers.index(header))
            layouts[header] = {role: header[at] for role, at in schema.match(header, where).items()}
        if len(distinct) == 1:
            raw = {role: list(map(itemgetter(key), rows)) for role, key in layouts[headers[0]].items()}
        else:
            keys = [layouts[header] for header in headers]
            roles = dict.fromkeys(role for header in distinct for role in layouts[header])
            raw = {role: [row.get(k.get(role)) for row, k in zip(rows, keys, strict=True)] for role in roles}
        yield _typed(raw, schema, chunk)


def from_columns(header: Sequence[Any], columns: Sequence[list[Any]], schema: Schema, source: str) -> Iterator[Chunk]:
    schema.demand(header, source)
    positions, places = schema.match(header, source), range(1, len(columns[0]) + 1 if columns else 1)
    for start in range(0, len(places), CHUNK_ROWS):
        part = slice(start, start + CHUNK_ROWS)
        yield _typed(
            {role: columns[at][part] for role, at in positions.items()}, schema, Chunk({}, source, "row", places[part])
        )


def _as_mapping(record: Any, schema: Schema, chunk: Chunk, row: int) -> Mapping[Any, Any]:
    if isinstance(record, str):
        return schema.lone_text(record)
    if not isinstance(record, Mapping):
        raise InputError(
            f'{chunk.where(row)}: {listing([record])} is not a record. Give an object like {{"title": "…"}}.'
        )
    return record


def find_header(rows: Sequence[Sequence[Any]], schema: Schema) -> tuple[int, int]:
    """How many roles the likeliest header among these rows names, and its position."""
    if not schema.needs and rows:
        # With no role to look for, it is the first row that is about as full as any.
        widths = [sum(bool(cells.folded(cell)) for cell in row) for row in rows]
        least = min(max(widths), max(2, max(widths) - 1))
        return next((width, at) for at, width in enumerate(widths) if width >= least)
    counts = [len(schema.present(row)) for row in rows]
    return max(counts, default=0), counts.index(max(counts)) if counts else 0


def tell_of_preamble(source: str, rows: int) -> None:
    if rows:
        log.warning("%s: skipped %d rows above the table", source, rows)


def from_grid(
    header: Sequence[str], rows: Iterable[tuple[int, Sequence[str]]], schema: Schema, source: str, unit: str
) -> Iterator[Chunk]:
    """Read (place, cells) pairs under a header."""
    schema.demand(header, source)
    positions = schema.match(header, source)
    for pairs in _in_chunks(_data_rows(header, rows, source, unit)):
        raw = {role: [row[at] for _, row in pairs] for role, at in positions.items()}
        yield _typed(raw, schema, Chunk({}, source, unit, [place for place, _ in pairs]))


def _data_rows(
    header: Sequence[str], rows: Iterable[tuple[int, Sequence[str]]], source: str, unit: str
) -> Iterator[tuple[int, Sequence[str]]]:
    named = max(at for at, name in enumerate(header, 1) if cells.folded(name))
    skipped, held = 0, list[tuple[int, Sequence[str]]]()
    for place, row in rows:
        # In a table of one column, "" is how a CSV file spells an empty text.
        is_blank = not any(map(str.strip, row)) and not (len(header) == 1 and row == [""])
        if is_blank or (named > 1 and row == header):
            skipped += 1
        elif len(row) < named or (len(row) > len(header) and any(map(str.strip, row[len(header) :]))):
            raise InputError(
                f"{source}, {unit} {place}: {len(row)} cells where the header has {len(header)}. "
                "Put a cell that holds the separator or a line break in double quotes, and leave none out."
            )
        else:
            yield from held
            # A spreadsheet's row of totals is known by standing last.
            held = [(place, row)] if row[0].lower() in _TOTALS and not all(row[:named]) else []
            if not held:
                yield place, row
    if held:
        log.warning("%s: skipped the row of totals at %s %d", source, unit, held[0][0])
    if skipped:
        log.warning("%s: skipped %d blank rows or repeats of the header", source, skipped)
