"""Text files with no header: `label<TAB>text`, `text<TAB>label`, or in a .txt file one text a line."""

import logging
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from statistics import mean

from newszoo.errors import InputError, listing
from newszoo.tables.roles import Schema
from newszoo.tables.rows import tell_of_preamble

log = logging.getLogger(__name__)
SAMPLE_LINES = 2_000
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')

Records = Iterator[tuple[int, dict[str, str]]]


def headerless_records(lines: Iterable[str], sample: str, schema: Schema, source: str, suffix: str) -> Records | None:
    """Line numbers and records, or None if the file has none of these forms."""
    if suffix == ".txt" and "\t" not in sample:
        return ((number, schema.lone_text(line)) for number, line in _filled(lines, 0, source))
    grid = [[cell for cell in line.split("\t") if cell.strip()] for line in sample.split("\n")[:SAMPLE_LINES]]
    if 2 * sum(len(row) == 2 for row in grid) < max(1, sum(map(bool, grid))):
        return None
    if (side := _label_side([row for row in grid if len(row) == 2])) is None:
        return None
    # Lines that a blank one sets apart from the first pair are a title.
    first = next(at for at, row in enumerate(grid) if len(row) == 2)
    start = max((at + 1 for at in range(first) if not grid[at]), default=0)
    tell_of_preamble(source, start)
    return ((at, _record(line, side, schema, f"{source}, line {at}")) for at, line in _filled(lines, start, source))


def _label_side(pairs: list[list[str]]) -> int | None:
    """The side that repeats more. None if neither repeats, or if the first line looks like an unknown header."""
    sides = list(zip(*pairs, strict=True))
    side = min((0, 1), key=lambda at: (len(set(sides[at])), mean(map(len, sides[at]))))
    labels, texts = sides[side], sides[1 - side]
    is_name = " " not in texts[0].strip() and len(texts[0]) < min(12, mean(map(len, texts)) / 2)
    never_repeats = len(labels) > 10 and len(set(labels)) > 0.8 * len(labels)
    return None if never_repeats or (is_name and labels.count(labels[0]) == 1) else side


def _record(line: str, side: int, schema: Schema, where: str) -> dict[str, str]:
    if "\t" not in line:
        raise InputError(f"{where}: {listing([line])} has no tab. Put one between the label and the text.")
    trimmed = line.rstrip("\t")
    line = trimmed if "\t" in trimmed else line[: len(trimmed) + 1]
    cells = line.rsplit("\t", 1) if side else line.split("\t", 1)
    # Spreadsheets quote whole cells; a quote anywhere else is part of the text.
    cells = [quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(cell)) else cell for cell in cells]
    return {**schema.lone_text(cells[1 - side]), "category": cells[side]}


def _filled(lines: Iterable[str], start: int, source: str) -> Iterator[tuple[int, str]]:
    blank = 0
    for number, line in islice(enumerate(lines, 1), start, None):
        if line.strip():
            yield number, line.rstrip("\n")
        else:
            blank += 1
    if blank:
        log.warning("%s: skipped %d blank lines", source, blank)
