"""A column of dates, in whatever spelling it has."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
from dateutil import parser

from newszoo.errors import InputError

_CHINESE = str.maketrans({"年": "-", "月": "-", "日": " ", "号": " ", "时": ":", "点": ":", "分": ":", "秒": None})
_DAY_AND_MONTH = re.compile(r"(\d{1,2})[/.-](\d{1,2})[/.-](\d{4}|\d{2})\b")
_DEFAULT = datetime(1, 1, 1)
_ORDINAL_1970 = datetime(1970, 1, 1).toordinal()
DAY, EXCEL_DAYS_TO_1970 = 86_400, 25_569


def seconds(dates: Sequence[str], where: Callable[[int], str], remedy: str, zones: bool = True) -> np.ndarray:
    """Seconds since 1970, NaN for an empty cell. A date with no zone counts as UTC, and without `zones` all do.

    Whether 01/02/2024 has its day first is settled by the column's other dates, and refused if none tells.
    """
    dates = [unicodedata.normalize("NFKC", date) for date in dates]
    pairs = {
        at: (int(found[1]), int(found[2])) for at, date in enumerate(dates) if (found := _DAY_AND_MONTH.match(date))
    }
    day_first, month_first = (any(pair[side] > 12 for pair in pairs.values()) for side in (0, 1))
    doubtful = next((at for at, (one, two) in pairs.items() if one != two and max(one, two) <= 12), None)
    if doubtful is not None and day_first == month_first:
        raise InputError(
            f"{where(doubtful)}: {dates[doubtful]!r} could have its day or its month first. "
            f"Write dates as 2024-01-31, {remedy}."
        )
    parsed = {"": np.nan}
    for at, date in enumerate(dates):
        if date not in parsed:
            try:
                parsed[date] = _parse(date, day_first and at in pairs, zones)
            except (ValueError, OverflowError):
                raise InputError(
                    f"{where(at)}: {date[:40]!r} is not a date. Write it as 2024-01-31, {remedy}."
                ) from None
    return np.array([parsed[date] for date in dates])


def iso_seconds(dates: Sequence[Any]) -> np.ndarray | None:
    """As `seconds` without zones and ten times as quick, or None unless every date is ISO 8601."""
    try:
        moments = {date: datetime.fromisoformat(date if date[4:5] == "-" else "") for date in set(dates)}
    except (ValueError, TypeError):
        return None
    parsed = {
        date: (at.toordinal() - _ORDINAL_1970) * DAY + at.hour * 3_600 + at.minute * 60 + at.second
        for date, at in moments.items()
    }
    return np.fromiter(map(parsed.__getitem__, dates), float, len(dates))


def weekdays(times: np.ndarray) -> np.ndarray:
    """From 0 for Monday. 1 January 1970 was a Thursday."""
    return (times // DAY + 3) % 7


def hours(times: np.ndarray) -> np.ndarray:
    return times % DAY // 3_600


def iso(time: float) -> str | None:
    """A time as a date, with the time of day unless that is midnight. None for NaN."""
    if time != time:
        return None
    return (datetime(1970, 1, 1) + timedelta(seconds=round(time))).isoformat().removesuffix("T00:00:00")


def _parse(date: str, day_first: bool, zones: bool) -> float:
    if re.fullmatch(r"\d{5}(\.\d+)?", date):
        return (float(date) - EXCEL_DAYS_TO_1970) * DAY
    if re.fullmatch(r"1\d{9}(\d{3}|\.\d+)?", date):
        return float(date[:10])
    try:
        moment = datetime.fromisoformat(date)
    except ValueError:
        moment = parser.parse(
            date.translate(_CHINESE).strip(" :-"), default=_DEFAULT, dayfirst=day_first, tzinfos=_zone
        )
        if moment.year == _DEFAULT.year:
            raise
    return moment.replace(tzinfo=(moment.tzinfo if zones else None) or UTC).timestamp()


def _zone(name: str | None, offset: int | None) -> int:
    """A zone given only by letters, such as CST, is several zones; it counts as none."""
    return offset or 0
