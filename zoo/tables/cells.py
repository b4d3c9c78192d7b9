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
    written = spelled(cell).strip(_BLANKS)
    if not written:
        return None
    return cell if isinstance(cell, int | float) and abs(cell) != float("inf") else written


def number(cell: Any) -> float:
    """NaN for an empty cell."""
    written = unicodedata.normalize("NFKC", spelled(cell)).strip(_BLANKS)
    try:
        value = float(written.replace(",", ".") if re.fullmatch(r"-?\d+,\d\d?", written) else written or "nan")
    except ValueError:
        value = math.inf
    if math.isinf(value):
        raise ValueError(f"{written[:40]!r} is not a number. Write it like 3.5")
    return value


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
