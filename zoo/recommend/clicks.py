"""A log of clicks or ratings as arrays, with the users' own ids beside them."""

import logging
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Any, Self

import numpy as np

from newszoo.errors import InputError
from newszoo.tables import cells, columns, dates
from newszoo.tables.cells import Name
from newszoo.tables.rows import Chunk

log = logging.getLogger(__name__)
# Times share 64 bits with an owner's number.
LAST_TIME = 2**32 - 2
# Excel writes a number of twelve digits or more like this.
_ROUNDED = re.compile(r"\d[.,]\d{1,5}E\+(?:1[1-9]|2\d)")


class Names:
    """Numbers for ids, which come back as they were first written."""

    def __init__(self, names: Iterable[Name] = ()) -> None:
        self.names = list(names)
        self._numbers = {cells.key(name): number for number, name in enumerate(self.names)}

    def __len__(self) -> int:
        return len(self.names)

    def find(self, names: Iterable[Name | None]) -> np.ndarray:
        """-1 for an id that is not known."""
        return np.array([self._numbers.get(cells.key(name), -1) for name in names], np.int64)

    def add(self, names: Sequence[Name]) -> np.ndarray:
        found = {}
        for name in dict.fromkeys(names):
            found[name] = self._numbers.setdefault(cells.key(name), len(self.names))
            if found[name] == len(self.names):
                self.names.append(name)
        return np.fromiter(map(found.__getitem__, names), np.int32, len(names))


@dataclass(frozen=True)
class Clicks:
    """`times` are seconds by the site's clock, or all 0. A plain click has the rating NaN."""

    users: np.ndarray
    items: np.ndarray
    times: np.ndarray
    ratings: np.ndarray

    def __len__(self) -> int:
        return len(self.users)

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(*(each[rows] for each in vars(self).values()))

    @classmethod
    def join(cls, parts: Iterable[Self]) -> Self:
        empty = (np.empty(0, kind) for kind in (np.int32, np.int32, np.int64, np.float32))
        return cls(*map(np.concatenate, zip(empty, *(vars(part).values() for part in parts), strict=True)))

    @property
    def pairs(self) -> np.ndarray:
        return self.users.astype(np.int64) << 32 | self.items

    def liked(self, least: float) -> np.ndarray:
        return ~(self.ratings < least)

    def once(self) -> Self:
        """In time order, with a reader's first click on each item, and their last rating of it."""
        ordered = self.take(np.argsort(self.times, kind="stable"))
        order = np.argsort(pairs := ordered.pairs, kind="stable")
        starts = np.flatnonzero(np.diff(pairs[order], prepend=-1))
        ordered.ratings[order[starts]] = ordered.ratings[order[np.append(starts[1:], len(order))[: len(starts)] - 1]]
        return ordered.take(np.sort(order[starts]))


class ClickReader:
    def __init__(self, users: Names | None = None, items: Names | None = None) -> None:
        self.users, self.items = Names() if users is None else users, Names() if items is None else items

    def read(self, chunks: Iterable[Chunk], zone: tzinfo | None, once: bool = True) -> Clicks:
        """Times in words are read at the end, as a later one may tell whether the day or the month comes first."""
        parts, spelled, places, gap = [], dict[str, int](), list[str](), None
        for chunk in chunks:
            for role in ("user", "item"):
                if None in chunk.columns[role]:
                    raise InputError(f"{chunk.where(chunk.columns[role].index(None))}: there is no {role}. Give one.")
            ratings = columns.numbers(chunk, "rating") if "rating" in chunk.given else np.full(len(chunk), np.nan)
            times = _counted_times(chunk, zone)
            for row in np.flatnonzero(np.isnan(times)).tolist() if "time" in chunk.given else ():
                if (text := _text(chunk, row)) and text not in spelled:
                    spelled[text] = -1 - len(spelled)
                    places.append(chunk.where(row))
                times[row] = spelled.get(text, np.nan)
            gap = gap or next((chunk.where(row) for row in np.flatnonzero(np.isnan(times))[:1].tolist()), None)
            own = _numbered(chunk, "user", self.users), _numbered(chunk, "item", self.items)
            parts.append(Clicks(*own, np.nan_to_num(times).astype(np.int64), ratings.astype(np.float32)))
        clicks = Clicks.join(parts)
        if gap and clicks.times.any():
            raise InputError(f"{gap}: there is no time, though other rows have one. Give one, or --ignore the column.")
        parsed = dates.local_seconds(list(spelled), places.__getitem__, zone or UTC)
        for at in np.flatnonzero(~((parsed > 0) & (parsed < LAST_TIME)))[:1].tolist():
            raise InputError(f"{places[at]}: {list(spelled)[at][:40]!r} is no time. Write it as 2024-01-31 18:30:00.")
        clicks.times[clicks.times < 0] = parsed[-1 - clicks.times[clicks.times < 0]]
        if not once:
            return clicks
        if repeats := len(clicks) - len(distinct := clicks.once()):
            log.info("%d repeated clicks count once", repeats)
        return distinct


def _numbered(chunk: Chunk, role: str, names: Names) -> np.ndarray:
    known = len(names)
    numbers = names.add(chunk.columns[role])
    for name in names.names[known:]:
        if isinstance(name, str) and _ROUNDED.fullmatch(name):
            raise InputError(
                f"{chunk.where(chunk.columns[role].index(name))}: the {role} {name!r} is a long id that a spreadsheet "
                "has rounded, so several would count as one. Export it again with that column as text."
            )
    return numbers


def _text(chunk: Chunk, row: int) -> str:
    try:
        return cells.text(chunk.columns["time"][row])
    except ValueError as error:
        raise InputError(f"{chunk.where(row)}: the time {error}.") from None


def _counted_times(chunk: Chunk, zone: tzinfo | None) -> np.ndarray:
    """Unix times in seconds or milliseconds, and small running numbers. Any other is NaN."""
    given: Any = np.full(len(chunk), np.nan)
    with suppress(ValueError, TypeError, OverflowError):
        given = np.array(chunk.columns["time"], float).reshape(len(chunk))
    seconds = np.floor(np.where((given >= 1e11) & (given < 1e13), given / 1_000, given))
    is_unix = (seconds >= 1e8) & (seconds < LAST_TIME - dates.DAY)
    hours, inverse = np.unique(seconds[is_unix] // 3_600, return_inverse=True)
    seconds[is_unix] += np.array([offset(zone, hour * 3_600) for hour in hours.tolist()])[inverse]
    # Five digits can be one of Excel's days, and eight a date.
    return np.where(is_unix, seconds, np.where((given >= 0) & (given < 1e4), seconds + 1, np.nan))


def offset(zone: tzinfo | None, time: float) -> float:
    ahead = datetime.fromtimestamp(time, zone or UTC).utcoffset()
    return ahead.total_seconds() if ahead else 0
