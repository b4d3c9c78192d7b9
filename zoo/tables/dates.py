"""A column of dates, in whatever spelling it has."""

import re
import unicodedata
import zoneinfo
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import MAXYEAR, MINYEAR, UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import Any

import numpy as np
from dateutil import parser

from newszoo.errors import InputError
from newszoo.text.numerals import in_digits

_CHINESE = str.maketrans({"年": "-", "月": "-", "日": " ", "号": " ", "时": ":", "点": ":", "分": ":", "秒": None})
_DAY_AND_MONTH = re.compile(r"(\d{1,2})[/.-](\d{1,2})[/.-](\d{4}|\d{2})\b")
_WEEKDAY = re.compile(r"\(?(?:星期|周|週)[一二三四五六日天]\)?")
_HALF_DAY = re.compile(r"(上午|早上|凌晨|下午|晚上) ?([\d:]+)")
_DEFAULT = datetime(1, 1, 1)
_ORDINAL_1970 = datetime(1970, 1, 1).toordinal()
DAY, EXCEL_DAYS_TO_1970 = 86_400, 25_569


def seconds(dates: Sequence[str], where: Callable[[int], str], remedy: str, zones: bool = True) -> np.ndarray:
    """Seconds since 1970, NaN for an empty cell. A date with no zone counts as UTC, and without `zones` all do.

    Whether 01/02/2024 has its day first is settled by the column's other dates, and refused if none tells.
    """
    parsed = []
    for at, moment in enumerate(_moments(dates, where, remedy)):
        if moment is None and dates[at]:
            raise InputError(f"{where(at)}: {dates[at][:40]!r} is not a date. Write it as 2024-01-31, {remedy}.")
        parsed.append(_timestamp(moment, zones))
    return np.array(parsed)


def local_seconds(dates: Sequence[str], where: Callable[[int], str], zone: tzinfo | None) -> np.ndarray:
    """As `seconds`, by the clock of one zone, and with NaN for what is no date.

    A date with no zone is taken to be in `zone`, which is by default the commonest one in the column.
    """
    moments = _moments(dates, where, "or leave the column out with --ignore NAME")
    if zone is None:
        offsets = Counter(offset for each in moments if each and (offset := each.utcoffset()) is not None)
        zone = timezone(max(sorted(offsets), key=offsets.__getitem__, default=timedelta()))
    movable = ((x, x and x.tzinfo and MINYEAR < x.year < MAXYEAR) for x in moments)
    return np.array([_timestamp(x.astimezone(zone) if x and moves else x, zones=False) for x, moves in movable])


def zone_of(name: str | None) -> tzinfo | None:
    """A zone by its name, such as Asia/Shanghai, or its offset, such as +08:00 or UTC+8."""
    if name is None:
        return None
    if found := re.fullmatch(r"(?i:utc|gmt)? ?([+-])([01]?\d)(?::?([0-5]\d))?", name.strip()):
        return timezone(int(f"{found[1]}1") * timedelta(hours=int(found[2]), minutes=int(found[3] or 0)))
    if name.strip().lower() == "utc":
        return UTC
    if known := _zone_names().get(name.strip().lower()):
        return zoneinfo.ZoneInfo(known)
    raise InputError(f"There is no time zone {name[:40]!r}. Write it like Asia/Shanghai or +08:00.")


@cache
def _zone_names() -> dict[str, str]:
    return {each.lower(): each for each in zoneinfo.available_timezones()}


def _moments(dates: Sequence[str], where: Callable[[int], str], remedy: str) -> list[datetime | None]:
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
    parsed: dict[str, datetime | None] = {"": None}
    for at, date in enumerate(dates):
        if date not in parsed:
            try:
                parsed[date] = _parse(date, day_first and at in pairs)
            except (ValueError, OverflowError):
                parsed[date] = None
    return list(map(parsed.__getitem__, dates))


def _timestamp(moment: datetime | None, zones: bool) -> float:
    return moment.replace(tzinfo=(moment.tzinfo if zones else None) or UTC).timestamp() if moment else np.nan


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


@lru_cache(4_096)
def iso(time: float) -> str | None:
    """A time as a date, with the time of day unless that is midnight. None for NaN."""
    if time != time:
        return None
    return (datetime(1970, 1, 1) + timedelta(seconds=round(time))).isoformat().removesuffix("T00:00:00")


def _parse(date: str, day_first: bool) -> datetime:
    if re.fullmatch(r"\d{5}(\.\d+)?", date):
        return datetime(1970, 1, 1) + timedelta(seconds=round((float(date) - EXCEL_DAYS_TO_1970) * DAY))
    if re.fullmatch(r"1\d{9}(\d{3}|\.\d+)?", date):
        return datetime.fromtimestamp(int(date[:10]), UTC)
    try:
        return datetime.fromisoformat(date)
    except ValueError:
        plain = in_digits(_WEEKDAY.sub(" ", date)).translate(_CHINESE).strip(" :-")
        plain = _HALF_DAY.sub(lambda x: f" {x[2].strip(': ')} {'am' if x[1] in '上午 早上 凌晨' else 'pm'}", plain)
        moment = parser.parse(plain, default=_DEFAULT, dayfirst=day_first, tzinfos=_zone)
        if moment.year == _DEFAULT.year:
            raise
        # This refuses an offset of a day or more.
        moment.utcoffset()
        return moment


def _zone(name: str | None, offset: int | None) -> int | None:
    """A zone given only by letters, such as CST, is several zones; it counts as none."""
    return offset
