"""Forecast each series of a table, with a range for every step."""

import logging
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from pydantic import Field

from newszoo.checkpoint import Checkpoint
from newszoo.collector import collector_paused
from newszoo.counts.predictor import CountPredictor
from newszoo.errors import InputError
from newszoo.forecast.clock import Clock
from newszoo.forecast.config import TRAINING, ForecastConfig
from newszoo.forecast.series import Series
from newszoo.predictor import Options, Record
from newszoo.tables.rows import Chunk

log = logging.getLogger(__name__)
PAGE_ROWS = 4_096


class ForecastOptions(Options):
    horizon: int = Field(1, ge=1, le=366, description="Steps to look ahead.")
    since: str | int | None = Field(None, description="For `evaluate`: earlier rows serve only as history.")

    @property
    def reads_whole_table(self) -> bool:
        return True


class ForecastPredictor(CountPredictor):
    schema = labelled_schema = TRAINING
    options = ForecastOptions

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        assert isinstance(checkpoint.config, ForecastConfig)
        self.config, self.clock = checkpoint.config, Clock(**self.manifest.data["clock"])
        self.window = self.session.get_inputs()[0].shape[1] - 3

    def series(self, table: Chunk) -> Series:
        return Series.read(table, self.config.gaps, self.clock)

    def ranges(self, series: Series, entries: np.ndarray, ahead: int, horizon: int) -> np.ndarray:
        """[entries, horizon, 3], from the step that is `ahead` of each entry."""
        if horizon > self.config.horizon:
            log.warning(
                "%s learnt %d steps ahead; later ranges are estimates, not calibrated", self.name, self.config.horizon
            )
        pages = np.split(entries, np.arange(PAGE_ROWS, len(entries), PAGE_ROWS))
        return np.concatenate([self._rolled(series, page, ahead, horizon) for page in pages])

    def _rolled(self, series: Series, entries: np.ndarray, ahead: int, horizon: int) -> np.ndarray:
        """Past the steps that were learnt, forecasts become history, and the last range widens as a random walk's."""
        columns = series.columns(entries, self.window, ahead)
        ranges = self.counts(columns)
        if horizon <= (learnt := ranges.shape[1]):
            return ranges[:, :horizon]
        values = ranges[..., 1]
        while (done := values.shape[1]) < horizon:
            calendar = series.clock.calendar(series.ticks[entries] + (ahead + done) * series.clock.step)
            history = np.hstack([columns[:, :-3], values])[:, -self.window :]
            values = np.hstack([values, self.counts(np.hstack([history, calendar], dtype=np.float32))[..., 1]])
        logs, growth = np.log1p(ranges[:, -1:]), np.sqrt(np.arange(learnt + 1, horizon + 1) / learnt)[:, None]
        later = np.expm1((np.log1p(values[:, learnt:horizon, None]) + (logs - logs[..., 1:2]) * growth).clip(0, 42))
        return np.hstack([ranges, later.round(0 if self.manifest.data["whole_counts"] else 4)])

    def _predict(self, chunk: Chunk, options: ForecastOptions) -> list[Record]:
        if options.since is not None:
            raise InputError("Bad option: a forecast starts after each series' last row, and takes no 'since'.")
        series = self.series(chunk)
        lasts = series.lasts
        if len(lasts) < len(series.names):
            log.warning("%s: no forecast for %d series with no value", chunk.source, len(series.names) - len(lasts))
        ticks = series.ticks[lasts, None] + np.arange(1, options.horizon + 1) * series.clock.step
        given = [chunk.columns["time"][row] for row in series.rows[lasts].tolist()]
        times = series.clock.written(ticks, series.times[lasts], given)
        with collector_paused():
            rows = zip(
                series.owners[lasts].tolist(),
                times,
                self.listed(self.ranges(series, lasts, 1, options.horizon)),
                strict=True,
            )
            return [
                {"series": series.names[owner], "time": time, "value": value, "low": low, "high": high}
                for owner, own_times, ranges in rows
                for time, (low, value, high) in zip(own_times, ranges, strict=True)
            ]

    def _evaluate(self, chunks: Iterable[Chunk], options: ForecastOptions) -> tuple[dict[str, Any], Callable[[], str]]:
        from newszoo.forecast.replay import replay

        return replay(self, Chunk.join(chunks), options)
