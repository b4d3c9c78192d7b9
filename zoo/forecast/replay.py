"""Score a forecaster by going through a table in time, each forecast from the true values before it."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from newszoo.counts.scores import count_metrics, mae_log1p, training_sections
from newszoo.errors import InputError
from newszoo.forecast.clock import read_times
from newszoo.forecast.series import Series
from newszoo.page import line_chart, page, score_tables, section
from newszoo.tables import cells
from newszoo.tables.rows import Chunk

if TYPE_CHECKING:
    from newszoo.forecast.predictor import ForecastOptions, ForecastPredictor

CHARTS, CHARTED_STEPS = 6, 60


def replay(
    model: "ForecastPredictor", table: Chunk, options: "ForecastOptions"
) -> tuple[dict[str, Any], Callable[[], str]]:
    if not len(table):
        raise InputError("There are no rows to replay.")
    series = model.series(table)
    entries = series.with_history(model.window)
    if options.since is not None:
        (since,), is_dated = read_times(
            Chunk({"time": [options.since]}, "since", "value", [1]), series.clock.unit != "step"
        )
        if is_dated == (series.clock.unit == "step"):
            raise InputError(f"since: write {options.since!r} as the table writes its times.")
        entries = entries[series.times[entries] >= since]
    if not len(entries):
        raise InputError(f"{table.source}: no row to score has an earlier one of its series. Give longer series.")

    ranges, truth = model.ranges(series, entries, 0, options.horizon), series.around(entries, 0, options.horizon)
    truth, last, season = (
        truth.astype(float).round(4),
        series.values[entries - 1],
        model.config.season or series.clock.season,
    )
    steps = []
    for step in np.flatnonzero(~np.isnan(truth).all(axis=0)).tolist():
        known = ~np.isnan(truth[:, step])
        before = series.around(entries, step % season - season, 1)[:, 0]
        guesses = {"last_value": last, "seasonal": np.where(np.isnan(before), last, before)}
        baselines = {f"{name}_mae_log1p": mae_log1p(each[known], truth[known, step]) for name, each in guesses.items()}
        steps.append(
            {
                "step": step + 1,
                "rows": int(known.sum()),
                **count_metrics(ranges[known, step], truth[known, step]),
                **baselines,
            }
        )
    metrics = {name: value for name, value in steps[0].items() if name != "step"} | {"season": season}
    metrics["baseline"] = {"name": "last value", "mae_log1p": metrics["last_value_mae_log1p"]}
    if options.horizon > 1:
        metrics["horizons"] = steps
    return metrics, partial(_report, model, metrics, series, entries, ranges[:, 0])


def _report(
    model: "ForecastPredictor", metrics: dict[str, Any], series: Series, entries: np.ndarray, ranges: np.ndarray
) -> str:
    owners, charts = series.owners[entries], []
    by_size = np.argsort(-np.bincount(owners, series.values[entries] + 1e-9), kind="stable")[
        : len(set(owners.tolist()))
    ]
    for owner in by_size[:: -(-len(by_size) // CHARTS)].tolist():
        own = np.flatnonzero(owners == owner)[:CHARTED_STEPS]
        steps = (series.places[entries[own]] - series.places[entries[own[0]]] + 1).tolist()
        low, value, high = ranges[own].T.tolist()
        lines = {"forecast": value, "true": series.values[entries[own]].tolist()}
        points = {name: list(zip(steps, values, strict=True)) for name, values in lines.items()}
        name = cells.spelled(series.names[owner])[:40] or "the series"
        charts.append(line_chart(points, f"steps of {name}", "count", list(zip(steps, low, high, strict=True))))
    parts = [
        section("Scores", "One step ahead. A count on an end of its range is inside it.", *score_tables(metrics)),
        section("Forecasts and their bands", "One step ahead, for series from the largest to the smallest.", *charts),
        *training_sections(model.manifest, "next"),
    ]
    return page(f"Evaluation of {model.name}", parts)
