"""A table's cells as the numbers and category codes that the graph takes."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import BaseModel

from newszoo.tables import cells, columns
from newszoo.tables.dates import hours, weekdays
from newszoo.tables.roles import key_of
from newszoo.tables.rows import Chunk

Part = Literal["number", "category", "hour", "weekend", "length", "link", "hashtags", "mentions"]
DATE_PARTS: tuple[Part, ...] = ("hour", "weekend")
TEXT_PARTS: tuple[Part, ...] = ("length", "link", "hashtags", "mentions")
_LINK = re.compile(r"https?://|www\.|t\.cn/|网页链接", re.I)
# Weibo closes a hashtag with a second #.
_HASHTAG, _MENTION = re.compile(r"#[^#\s]{1,40}#?"), re.compile(r"(?<![A-Za-z0-9])@\w")


class Input(BaseModel):
    """One of the graph's columns. A category's code is its place in `levels`, from 1; any other has 0."""

    column: str
    part: Part
    levels: list[str] = []

    @cached_property
    def key(self) -> str:
        return key_of(self.column)

    @cached_property
    def codes(self) -> dict[str, int]:
        return {name: code for code, name in enumerate(self.levels, 1)}

    @property
    def name(self) -> str:
        return self.column if self.part in ("number", "category") else f"{self.column} {self.part}"


def encode(chunk: Chunk, inputs: Sequence[Input]) -> np.ndarray:
    """float32 [rows, inputs], with NaN for a missing number."""
    encoded, parts = np.empty((len(chunk), len(inputs)), np.float32), dict[tuple[str, str], np.ndarray]()
    for at, each in enumerate(inputs):
        if each.part == "number":
            encoded[:, at] = columns.numbers(chunk, each.key, name=each.column)
        elif each.part == "category":
            encoded[:, at] = columns.codes(chunk, each.key, each.codes, each.column)
        else:
            if (each.key, each.part) not in parts:
                derive = _of_dates if each.part in DATE_PARTS else _of_texts
                parts |= {(each.key, part): values for part, values in derive(chunk, each)}
            encoded[:, at] = parts[each.key, each.part]
    return encoded


def _of_dates(chunk: Chunk, column: Input) -> Iterator[tuple[Part, np.ndarray]]:
    times = columns.seconds(chunk, column.key, column.column)
    weekend = np.where(np.isnan(times), np.nan, weekdays(times) >= 5)
    return zip(DATE_PARTS, (hours(times), weekend), strict=True)


def _of_texts(chunk: Chunk, column: Input) -> Iterator[tuple[Part, np.ndarray]]:
    def measures(cell: object) -> tuple[float, ...]:
        if not (text := cells.text(cell)):
            return (np.nan,) * len(TEXT_PARTS)
        return len(text), bool(_LINK.search(text)), len(_HASHTAG.findall(text)), len(_MENTION.findall(text))

    return zip(
        TEXT_PARTS, np.array(columns.each_distinct(chunk, column.key, measures, column.column), float).T, strict=True
    )
