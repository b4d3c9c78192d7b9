"""A cell's value as its role wants it. A cell that cannot be used raises ValueError with the remedy."""

import ast
import json
import math
import re
import unicodedata
from collections.abc import Sequence
from datetime import date, datetime, time
from typing import Any

from newszoo import limits
from newszoo.tables.markup import remove_markup

Name = str | int | float | bool
_LIST = re.compile(r"""\[ ?["'].*|\[[\d, ]*\]""", re.S)
MISSING = frozenset(("", "-", "--", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"))
# Squares of numbers must fit in 32 bits.
LARGEST = 1e18
_UNITS = {
    "十": 10,
    "百": 100,
    "千": 1e3,
    "k": 1e3,
    "万": 1e4,
    "萬": 1e4,
    "w": 1e4,
    "m": 1e6,
    "亿": 1e8,
    "億": 1e8,
    "%": 0.01,
}
_NUMBER = re.compile(
    r"(?P<sign>[+-]?)(?P<digits>(?P<english>[1-9]\d{0,2}(?:[,' ]\d{3})+(?:\.\d+)?)"
    r"|(?P<european>[1-9]\d{0,2}(?:(?:[. ]\d{3})+,\d+|(?:\.\d{3}){2,}))"
    rf"|(?:\d+[.,]?\d*|\.\d+)(?:e[+-]?\d+)?) ?(?P<units>[{''.join(_UNITS)}]{{0,2}})\+?"
)
_BLANKS = "".join(map(chr, (*range(33), 0x85, 0xA0, *range(0x2000, 0x2010), 0x202F, 0x2060, 0x3000, 0xFEFF)))


def spelled(cell: Any) -> str:
    """A cell as a CSV file would hold it."""
    if isinstance(cell, str):
        return cell
    if cell is None or (isinstance(cell, float) and cell != cell):
        return ""
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, date | datetime | time):
        return cell.isoformat()
    if isinstance(cell, dict | list | tuple | set | bytes):
        raise ValueError(f"holds a {type(cell).__name__}, not text. Give plain text")
    return str(cell)


def text(cell: Any) -> str:
    if type(cell) is not str:
        paragraphs = isinstance(cell, list) and all(isinstance(each, str) for each in cell)
        cell = "\n".join(cell) if paragraphs else spelled(cell)
    if len(cell) > limits.TEXT_CHARACTERS:
        raise ValueError(
            f"has {len(cell):,} characters, over the limit of {limits.TEXT_CHARACTERS:,}. Shorten or split it"
        )
    return unicodedata.normalize("NFC", cell.strip(_BLANKS))


def body(cell: Any) -> str:
    if cell is None or (type(cell) is str and not cell):
        return ""
    plain = text(cell)
    return remove_markup(plain).strip(_BLANKS) if "<" in plain or "&" in plain else plain


def name(cell: Any) -> Name | None:
    """An id or a label as the user wrote it: a number in JSON stays a number."""
    if type(cell) is str:
        return cell.strip(_BLANKS) or None
    if cell is None or type(cell) is int:
        return cell
    written = spelled(cell).strip(_BLANKS)
    if not written:
        return None
    return cell if isinstance(cell, int | float) and abs(cell) != float("inf") else written


def key(cell: Any) -> str:
    """An id by which one table names a row of another. pandas writes 7 as 7.0 in a column that has gaps."""
    written = spelled(cell)
    return written[:-2] if written.endswith(".0") and written[:-2].isdecimal() else written


def number(cell: Any) -> float:
    """A number as people type it, such as 1,234 or 3,5 or 1.2万 or 10万+; NaN for an empty cell."""
    written = folded(cell)
    if written in MISSING:
        return math.nan
    if found := _NUMBER.fullmatch(written.replace("−", "-")):
        digits = found["digits"]
        if found["english"]:
            digits = re.sub("[,' ]", "", digits)
        elif found["european"]:
            digits = digits.replace(".", "").replace(" ", "")
        value = float(f"{found['sign']}{digits.replace(',', '.')}") * math.prod(_UNITS[unit] for unit in found["units"])
        if abs(value) < LARGEST:
            return float(f"{value:.15g}")
    raise ValueError(f"{spelled(cell)[:40]!r} is not a number. Write it like 1234 or 3.5")


def names(cell: Any) -> list[Name]:
    """One label, or several in a list, which a CSV file holds as JSON or as pandas writes it."""
    if isinstance(cell, str) and _LIST.fullmatch(listed := cell.strip()):
        try:
            cell = json.loads(listed) if "'" not in listed[:3] else ast.literal_eval(listed)
        except (ValueError, SyntaxError, RecursionError):
            raise ValueError('starts as a list but is none. Write it like ["a", "b"]') from None
    cells: Sequence[Any] = cell if isinstance(cell, list | tuple) else [cell]
    return [label for label in map(name, cells) if label is not None]


def folded(cell: Any) -> str:
    """What is left of a header or a label once case, width and padding are set aside."""
    return " ".join(unicodedata.normalize("NFKC", spelled(cell)).casefold().strip(_BLANKS).split())
