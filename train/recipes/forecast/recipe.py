"""From a table of series to one forecaster for them all."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from newszoo.errors import InputError
from newszoo.forecast.clock import Clock
from newszoo.forecast.config import ForecastConfig
from newszoo.forecast.series import Series
from newszoo.tables.reader import Data, read_table
from newszoo.tables.rows import Chunk
from newszoo.train.prepared import load_arrays, store_arrays
from newszoo.train.recipe import Trained
from newszoo.train.recipes.counts.examples import Examples, thinned
from newszoo.train.recipes.counts.recipe import CountRecipe
from newszoo.train.recipes.forecast.examples import SeriesExamples

log = logging.getLogger(__name__)
FEWEST_ROWS = 8
# From so many series of numbered steps, dev takes whole ones: the ends of such series are unlike their starts.
MANY_SERIES = 20
# A step ahead is learnt if it has this share of the first step's examples.
FEWEST_AHEAD = 0.2
MARQUARDT_HORIZON = 7
_ARRAYS = ("owners", "ticks", "places", "values", "rows", "times")


class ForecastRecipe(CountRecipe):
    task = "forecast"
    config: ForecastConfig

    def _series(self, data: Data, clock: Clock | None = None) -> Series:
        if not len(table := Chunk.join(read_table(data, self.job.schema))):
            raise InputError("There are no rows. Give a table of series, time and value.")
        return Series.read(table, self.config.gaps, clock)

    def read(self, folder: Path) -> str:
        series = self._series(self.job.data)
        arrays = {name: getattr(series, name) for name in _ARRAYS}
        if self.job.dev is not None:
            dev = self._series(self.job.dev, series.clock)
            offsets = {"owners": len(series.names), "places": series.places[-1] + (1 << 36)}
            arrays = {name: np.r_[each, getattr(dev, name) + offsets.get(name, 0)] for name, each in arrays.items()}
            is_dev, split = np.arange(len(series) + len(dev)) >= len(series), "given"
        elif series.clock.unit == "step" and len(series.names) >= MANY_SERIES:
            is_dev, split = series.owners >= (1 - self.config.dev_share) * len(series.names), "the last series"
        else:
            is_dev, split = series.ticks > np.quantile(series.ticks, 1 - self.config.dev_share), "by time"
        if np.count_nonzero(~is_dev[series.with_history(2)]) < FEWEST_ROWS:
            raise InputError(
                f"Under {FEWEST_ROWS} training rows closely follow another of their series. Give longer series."
            )
        gaps = int((np.diff(series.places)[np.diff(series.owners) == 0] > 1).sum())
        log.info("%d series, %d values, %s apart", len(series.names), len(series), series.clock)
        if gaps:
            log.warning(
                "%d gaps count as unknown values; if a step with no row had a count of 0, --set gaps=zero", gaps
            )
        summary = {"series": len(series.names), "gaps": gaps, "dev_split": split, "clock": series.clock.model_dump()}
        return store_arrays(
            folder, arrays | {"is_dev": is_dev}, summary | {"whole_counts": not (series.values % 1).any()}
        )

    def _open(self, folder: Path) -> None:
        arrays, self.data = load_arrays(folder)
        self.is_dev = arrays.pop("is_dev")
        self.series = series = Series([], Clock(**self.data["clock"]), **arrays)
        # Every trial is scored on the same rows: those that the shortest window can read.
        self.rows = series.with_history(self.config.window or min(self._candidates()["window"]))
        most = min(self.config.horizon, MARQUARDT_HORIZON if self.config.optimizer == "lm" else self.config.horizon)
        known = ~np.isnan(series.around(thinned(self.rows[~self.is_dev[self.rows]]), 0, most))
        self.config = self.config.but(horizon=int(np.flatnonzero(known.mean(axis=0) >= FEWEST_AHEAD)[-1]) + 1)

    def _examples(self, config: ForecastConfig) -> Examples:
        return SeriesExamples(self.series, self.rows, self.is_dev, config.window or 0, config.horizon)

    def _candidates(self) -> dict[str, tuple[int, ...]]:
        """With dates, windows hold whole seasons."""
        clock = self.series.clock
        season = self.config.season or (clock.season if clock.unit != "step" else 0)
        unit = min(season * -(-14 // season), 128) if season else 6
        return {
            "window": (min(2 * unit, 52), min(unit, 26))
            if self.config.optimizer == "lm"
            else (4 * unit, 2 * unit, unit),
            **super()._candidates(),
        }

    def _records(self, name: Any, ticks: np.ndarray, values: np.ndarray) -> list[dict[str, Any]]:
        (times,) = self.series.clock.written(
            ticks[None], np.zeros(1, np.int64) + (self.series.clock.unit == "second"), [""]
        )
        return [
            {"series": name, "time": time, "value": value} for time, value in zip(times, values.tolist(), strict=True)
        ]

    def finish(self) -> Trained:
        series, steps = self.series, np.arange(30)
        ticks = (steps + 1_000) * series.clock.step if series.clock.unit != "step" else steps
        reference = self._records("wave", ticks, 20 + steps % 7 * 5) + self._records(
            "burst", ticks[:3], np.array([90, 30, 8])
        )
        first = np.flatnonzero(series.owners[:300] == series.owners[0])
        samples = reference + self._records(
            "real", series.ticks[0] + np.arange(len(first)) * series.clock.step, series.values[first]
        )
        return self._trained(
            samples, reference, f"Forecasts counts up to {self.config.horizon} steps of {series.clock} ahead"
        )
