"""A table's series, checked and laid end to end, so that any window of them is one lookup."""

import logging
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from newszoo.errors import InputError
from newszoo.forecast.clock import Clock, could_be_excel_days, in_months, read_times
from newszoo.tables import cells, columns
from newszoo.tables.dates import DAY
from newszoo.tables.rows import Chunk
from newszoo.text.numbered import numbering

log = logging.getLogger(__name__)
# So few steps do not show a table's own step, as they may all be gaps.
FEW_STEPS = 8
MOST_FILLED = 20_000_000
# Series start 2 to this power places from each other.
APART = 36


@dataclass(frozen=True)
class Series:
    """The arrays have an entry for each value, by series and then by time.

    `places` count steps along one line on which the series lie far apart. `rows` are the table's, or -1 for a zero
    that fills a gap, and `times` are seconds or step numbers as given.
    """

    names: list[Any]
    clock: Clock
    owners: np.ndarray
    ticks: np.ndarray
    places: np.ndarray
    values: np.ndarray
    rows: np.ndarray
    times: np.ndarray

    @classmethod
    def read(cls, table: Chunk, gaps: str, trained: Clock | None = None) -> Self:
        values, (times, is_dated) = (
            columns.counts(table, "value"),
            read_times(table, bool(trained and trained.unit != "step")),
        )
        if not (trained or is_dated) and could_be_excel_days(times):
            log.warning(
                "%s: times such as %d count as step numbers. If they are Excel's days, save the column as dates",
                table.source,
                times[0],
            )
        numbers, given = numbering(), table.columns["series"]
        owners = np.array(columns.each_distinct(table, "series", lambda name: numbers[cells.spelled(name)]))
        names = [given[row] for row in np.unique(owners, return_index=True)[1].tolist()]
        if len(names) > 1 and None in names:
            raise InputError(f"{table.where(given.index(None))}: there is no series. Name one in every row.")
        rows = np.lexsort((times, owners))
        follows = np.diff(owners[rows]) == 0
        for at in np.flatnonzero(follows & (np.diff(times[rows]) == 0))[:1].tolist():
            earlier, row = rows[at : at + 2].tolist()
            remedy = "Give each time once" if given[row] is not None else "Name the series with --column series=NAME"
            raise InputError(
                f"{table.where(row)}: the time {table.columns['time'][row]!r} of series {given[row]!r} is repeated "
                f"from {table.unit} {table.places[earlier]}. {remedy}, or add up the rows."
            )
        clock, ticks = _clock(table, times, rows, follows, is_dated, trained)
        if empty := int(np.isnan(values).sum()):
            log.warning("%s: %d rows have no value, and count as gaps", table.source, empty)
        rows = rows[~np.isnan(values[rows])]
        if not len(rows):
            raise InputError(f"{table.source}: no row has a value. Check the column (--column value=NAME).")
        owners, ticks, times, values = owners[rows], ticks[rows], times[rows], values[rows]
        steps = np.where(np.diff(owners, append=-1) == 0, np.diff(ticks, append=0) // clock.step, 1)
        if gaps == "zero":
            if steps.sum() > max(MOST_FILLED, len(rows)):
                raise InputError(
                    f"{table.where(rows[steps.argmax() + 1])}: filling the gaps, of which the longest ends here, would "
                    f"make over {MOST_FILLED:,} rows. Check the time, or set gaps=missing."
                )
            later = np.arange(steps.sum()) - np.repeat(steps.cumsum() - steps, steps)
            owners, ticks, times, values, rows = (np.repeat(x, steps) for x in (owners, ticks, times, values, rows))
            ticks, values, rows, steps = (
                ticks + later * clock.step,
                values * (later == 0),
                np.where(later, -1, rows),
                later * 0 + 1,
            )
        places = (owners.astype(np.int64) << APART) + np.append(0, steps[:-1].clip(max=1 << 12).cumsum())
        return cls(names, clock, owners, ticks, places, values.astype(np.float32), rows, times)

    @classmethod
    def of_grid(cls, clock: Clock, first: float, steps: np.ndarray, values: np.ndarray) -> Self:
        """Nameless series that all have `values` [series, steps] at the same rising `steps` from the tick `first`."""
        owners, steps = np.arange(len(values)).repeat(len(steps)), np.tile(steps, len(values))
        ticks, places = first + steps * clock.step, (owners << APART) + steps
        return cls([], clock, owners, ticks, places, values.ravel().astype(np.float32), np.arange(len(steps)), ticks)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def lasts(self) -> np.ndarray:
        """Each series' last entry."""
        return np.flatnonzero(np.diff(self.owners, append=-1))

    def with_history(self, window: int) -> np.ndarray:
        """The entries that have an earlier one within a window."""
        return np.flatnonzero(np.diff(self.places) <= window) + 1

    def around(self, entries: np.ndarray, first: int, count: int) -> np.ndarray:
        """[entries, count]: the values from `first` steps after each entry on, with NaN where there is none."""
        starts = self.places[entries, None] + first
        near = (np.searchsorted(self.places, starts) + np.arange(count)).clip(max=len(self) - 1)
        slots = self.places[near] - starts
        found = np.full((len(entries), count + 1), np.nan, np.float32)
        np.put_along_axis(found, np.where((slots >= 0) & (slots < count), slots, count), self.values[near], axis=1)
        return found[:, :count]

    def columns(self, entries: np.ndarray, window: int, ahead: int = 0) -> np.ndarray:
        """The graph's input for the step that is `ahead` of each entry: the window before it, then its calendar."""
        calendar = self.clock.calendar(self.ticks[entries] + ahead * self.clock.step)
        return np.hstack([self.around(entries, ahead - window, window), calendar])


def _clock(
    table: Chunk, times: np.ndarray, order: np.ndarray, follows: np.ndarray, is_dated: bool, trained: Clock | None
) -> tuple[Clock, np.ndarray]:
    """The step is the shortest usual gap between a series' times, of which every other must be a multiple."""
    is_short = follows.sum() < FEW_STEPS
    expected = trained.unit if trained else None
    may_be_monthly = is_dated and (follows.any() or expected == "month") and not (is_short and expected == "second")
    if may_be_monthly and (months := in_months(times)) is not None:
        ticks, unit = months, "month"
    else:
        ticks, unit = times, "second" if is_dated else "step"
    gaps = np.diff(ticks[order])[follows]
    sizes, counts = np.unique(gaps, return_counts=True)
    step = int(sizes[counts >= counts.max() / 10][0]) if len(gaps) else DAY if unit == "second" else 1
    if trained and trained.unit == unit and is_short and not (gaps % trained.step).any():
        step = trained.step
    clock = Clock.model_validate({"unit": unit, "step": step})
    for row in order[1:][follows][gaps % step > 0][:1].tolist():
        raise InputError(
            f"{table.where(row)}: the time {table.columns['time'][row]!r} is off the step of {clock} that the others "
            "keep. Add up the rows by day or by hour, with one time for each."
        )
    if trained and "step" not in (unit, trained.unit) and clock != trained:
        raise InputError(
            f"{table.source}: its times are {clock} apart, and the model's {trained}. Count by the model's step, "
            "or train on this table."
        )
    return clock, ticks
