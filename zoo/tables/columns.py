"""Whole columns as arrays, and telling what a column that has no role holds."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal

import numpy as np

from newszoo.errors import InputError
from newszoo.tables import cells, dates
from newszoo.tables.roles import ID, PUBLISHED, Role, Schema, key_of
from newszoo.tables.rows import Chunk

Kind = Literal["number", "category", "date", "text", "id"]
FLAGS = dict.fromkeys(("true", "yes", "y", "是", "有"), 1.0) | dict.fromkeys(("false", "no", "n", "否", "无"), 0.0)
# Names that end in the word id, in any of the usual spellings, and Weibo's own.
_ID_NAME = re.compile(
    r"(?i:(?:.*[\W_])?(?:id|uuid|guid|uid|mid|pid|index)|(?:user|post|item|news)id)"
    r"|.*[a-z\u3400-\u9fff]I[dD]|.*(?:[\u3400-\u9fff]id|编号|序号)"
)
_DATE = re.compile(
    r"\d{4}[-/.年]\d{1,2}[-/.月]\d|\d{1,2}([-/.])\d{1,2}\1\d\d"
    r"|(?:\w+,? )?(?:\d{1,2}[ -][a-z]{3,9}|[a-z]{3,9}\.? \d{1,2},?)[ -]\d{4}"
)
_POINTED = re.compile(r"0|-?[1-9]\d{0,2}(\.\d{3})*")
_TEXT_NAMES = {"title", "body", "text", "content", "headline", "message", "标题", "正文", "内容", "文本"}
SAMPLE_CELLS = 1_000


def each_distinct(chunk: Chunk, role: str, convert: Callable[[Any], Any], name: str | None = None) -> list[Any]:
    """Convert a column, each distinct cell once."""
    column, done = chunk.columns[role], {}
    try:
        distinct: Any = dict.fromkeys(column)
    except TypeError:
        column = distinct = [tuple(cell) if isinstance(cell, list | dict) else cell for cell in column]
    for cell in distinct:
        try:
            done[cell] = convert(cell)
        except ValueError as error:
            raise InputError(f"{chunk.where(column.index(cell))}: the {name or role} {error}.") from None
    return list(map(done.__getitem__, column))


def flag_or_number(cell: Any) -> float:
    word = cells.folded(cell)
    return FLAGS[word] if word in FLAGS else cells.number(cell)


def numbers(
    chunk: Chunk, role: str, convert: Callable[[Any], float] = flag_or_number, name: str | None = None
) -> np.ndarray:
    """float64, with NaN for an empty cell."""
    column = chunk.columns[role]
    _refuse_doubtful_points(chunk, role, name or role)
    with suppress(ValueError, TypeError, OverflowError):
        plain = np.array(column, float)
        if plain.ndim == 1 and not (np.abs(plain) >= cells.LARGEST).any():
            return plain
    return np.array(each_distinct(chunk, role, convert, name), float)


def _refuse_doubtful_points(chunk: Chunk, role: str, name: str) -> None:
    """Where 895 stands beside 1.234 and no other kind of number does, the point may mark thousands."""
    column = chunk.columns[role]
    if all(type(cell) is str for cell in column) and all(map(_POINTED.fullmatch, set(column) - {""})):
        rows = [row for row, cell in enumerate(column) if cell.count(".") == 1]
        if rows and len(rows) < sum(map(bool, column)):
            raise InputError(
                f"{chunk.where(rows[0])}: the point in the {name} {column[rows[0]]!r} could mark thousands or "
                "decimals. Leave out the marks for thousands, or give one number another count of decimals."
            )


def counts(chunk: Chunk, role: str) -> np.ndarray:
    values = numbers(chunk, role, cells.number)
    for row in np.flatnonzero(values < 0)[:1].tolist():
        raise InputError(f"{chunk.where(row)}: the {role} {values[row]:g} is negative. A count is 0 or more.")
    return values


def level(cell: Any) -> str:
    """A category, whatever its case, width and padding; "" for none."""
    word = cells.folded(cell)
    return "" if word in cells.MISSING else word.removesuffix(".0") if word[0].isdigit() else word


def codes(chunk: Chunk, role: str, known: Mapping[str, int], name: str | None = None) -> list[int]:
    """0 for a category that is not `known`."""
    return each_distinct(chunk, role, lambda cell: known.get(level(cell), 0), name)


def seconds(chunk: Chunk, role: str, name: str | None = None) -> np.ndarray:
    """Each date by its own clock, as the hour that its readers saw is what counts."""
    if (quick := dates.iso_seconds(chunk.columns[role])) is not None:
        return quick
    written = each_distinct(chunk, role, lambda cell: cells.text(cell) if level(cell) else "", name)
    return dates.seconds(written, chunk.where, f"or --ignore {name or role}", zones=False)


def kind_of(name: str, column: Sequence[Any]) -> Kind:
    """By the column's name where that tells, else by what nine in ten of its filled cells are."""
    if _ID_NAME.fullmatch(name):
        return "id"
    sample = [word for word in map(level, column[:: len(column) // SAMPLE_CELLS + 1]) if word]
    most, key = 0.9 * len(sample), key_of(name)
    if sample and sum(bool(_DATE.match(word)) for word in sample) >= most:
        return "date"
    values = [value for value in map(_number_or_nan, sample) if value == value]
    if values and len(values) >= most:
        # Excel's day numbers and Unix times are dates only under a date's name.
        is_stamp = all(re.fullmatch(r"[2-6]\d{4}(\.\d+)?|(19|20)\d{6}|1\d{9}(\d{3})?", word) for word in sample)
        if is_stamp and key in (PUBLISHED.name, *PUBLISHED.aliases, "timestamp", "created at"):
            return "date"
        return "id" if _is_serial(column, values) else "number"
    lengths, distinct = [len(word) + 2 * (not word.isascii()) * len(word) for word in sample], set(sample)
    if key in _TEXT_NAMES or (sample and np.mean(lengths) > 30 and 2 * len(distinct) > len(sample)):
        return "id" if sample and all(word.startswith("http") and " " not in word for word in sample) else "text"
    filled = [cell for cell in map(str, column) if cell not in ("", "None")]
    return "id" if len(filled) >= 20 and len(set(filled)) > 0.9 * len(filled) else "category"


def _number_or_nan(word: str) -> float:
    try:
        return flag_or_number(word)
    except ValueError:
        return math.nan


def _is_serial(column: Sequence[Any], sample: list[float]) -> bool:
    """A running number, or distinct numbers too long to be counts."""
    if len(sample) < 20 or len(set(sample)) < len(sample):
        return False
    return min(sample) >= 1e14 or set(np.diff([_number_or_nan(str(cell)) for cell in column[:50]])) == {1}


def schema_of(inputs: Sequence[str], *roles: Role) -> Schema:
    """The columns that a model was trained on, as roles named by their folded headers."""
    keys = tuple(dict.fromkeys(map(key_of, inputs)))
    own = [Role(role.name, tuple(set(role.aliases) - set(keys)), role.convert) for role in (ID, *roles)]
    return Schema((*own, *(Role(key, ()) for key in keys)), needs=(keys,))
