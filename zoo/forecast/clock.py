"""A series' times as whole ticks: step numbers, seconds or months."""

import re
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from newszoo.errors import InputError
from newszoo.tables import cells, columns
from newszoo.tables.dates import DAY, hours, weekdays
from newszoo.tables.rows import Chunk

# Longer numbers are dates, such as 20240131, or Unix times.
_STEP_NUMBER = re.compile(r"-?\d{1,7}(\.0*)?")
_ZONE = re.compile(r"(?<=:\d\d)(Z|[+-]\d\d:?\d\d)$")
_SPANS = (("week", 7 * DAY), ("day", DAY), ("hour", 3_600), ("minute", 60), ("second", 1))


class Clock(BaseModel, frozen=True):
    unit: Literal["step", "second", "month"]
    step: int

    def __str__(self) -> str:
        name, size = next(x for x in _SPANS if self.step % x[1] == 0) if self.unit == "second" else (self.unit, 1)
        return f"{self.step // size} {name}{'s' * (self.step > size)}"

    @property
    def season(self) -> int:
        """The steps in the usual cycle: a day of hours, a week of days, a year of months. Numbered steps take 7."""
        if self.unit == "month":
            return max(12 // self.step, 2)
        cycles = (DAY, 7 * DAY, 364 * DAY) if self.unit == "second" else ()
        return next((cycle // self.step for cycle in cycles if 2 <= cycle // self.step <= 512), 7)

    def calendar(self, ticks: np.ndarray) -> np.ndarray:
        """[ticks, 3]: weekday from Monday, hour and month, each from 1; 0 where it does not vary with the step."""
        codes = np.zeros((len(ticks), 3), np.float32)
        if self.unit == "second":
            codes[:, 0] = (weekdays(ticks) + 1) * (self.step < 7 * DAY)
            codes[:, 1] = (hours(ticks) + 1) * (self.step < DAY)
        elif self.unit == "month":
            codes[:, 2] = ticks % 12 + 1
        return codes

    def written(self, ticks: np.ndarray, last: np.ndarray, cells_given: Sequence[Any]) -> list[list[Any]]:
        """Times [series, steps] in the manner of each series' `last` time, whose cell is given too."""
        if self.unit == "step":
            return ticks.tolist()
        if self.unit == "month":
            day, months = (last // DAY).astype("M8[D]")[:, None], ticks.astype("M8[M]")
            ends = (months + 1).astype("M8[D]") - 1
            same = np.minimum(months.astype("M8[D]") + (day - day.astype("M8[M]")), ends)
            return np.where(_ends_month(day), ends, same).astype(str).tolist()
        if self.step % DAY == 0 and not (last % DAY).any():
            return (ticks // DAY).astype("M8[D]").astype(str).tolist()
        zones = [found[0] if (found := _ZONE.search(cells.spelled(cell).strip())) else "" for cell in cells_given]
        return np.strings.add(ticks.astype("M8[s]").astype(str), np.array(zones)[:, None]).tolist()


def _ends_month(days: np.ndarray) -> np.ndarray:
    return (days + 1).astype("M8[M]") != days.astype("M8[M]")


def could_be_excel_days(times: np.ndarray) -> bool:
    return bool(times.min() > 20_000 and times.max() < 70_000)


def read_times(table: Chunk, expects_dates: bool = False) -> tuple[np.ndarray, bool]:
    """int64 step numbers or seconds, and whether they are seconds. Where dates are expected, 45300 is Excel's day."""
    is_dated = not all(columns.each_distinct(table, "time", lambda x: _STEP_NUMBER.fullmatch(cells.folded(x) or "0")))
    times = columns.seconds(table, "time") if is_dated else columns.numbers(table, "time", cells.number)
    if expects_dates and not is_dated and could_be_excel_days(times):
        times, is_dated = columns.seconds(table, "time"), True
    for row in np.flatnonzero(np.isnan(times))[:1].tolist():
        raise InputError(f"{table.where(row)}: there is no time. Give each row a date or a step number.")
    return times.round().astype(np.int64), is_dated


def latest_rows(table: Chunk, share: float) -> tuple[np.ndarray, dict[str, Any]]:
    """Which rows lie in the last share of the table's times, and the option that makes `evaluate` start there."""
    times = read_times(table)[0]
    distinct = np.unique(times)
    if not (count := int(share * len(distinct))):
        return np.zeros(len(times), bool), {}
    first = table.columns["time"][int((times == distinct[-count]).argmax())]
    return times >= distinct[-count], {"since": cells.spelled(first)}


def in_months(times: np.ndarray) -> np.ndarray | None:
    """The months since 1970, if all of these times fall on one day of their month, or on its last."""
    days = (times // DAY).astype("M8[D]")
    if np.ptp(times % DAY) or (np.ptp(days - days.astype("M8[M]")) and not _ends_month(days).all()):
        return None
    return days.astype("M8[M]").astype(np.int64)
