"""Daily counts beside what the forecaster expected of each day, from the days before it alone."""

import numpy as np

import newszoo
from newszoo.errors import InputError
from newszoo.events.pile import Pile
from newszoo.forecast.predictor import ForecastPredictor
from newszoo.forecast.series import Series
from newszoo.tables.dates import DAY

FORECASTER = "forecast-daily"
# A day has no band until so many have gone before it.
FEWEST_DAYS = 7
MARGIN = 1.5


def bands(first_day: int, counts: np.ndarray) -> np.ndarray:
    """From counts [series, days] to low, expected and high [series, days + 1, 3]. The last day is tomorrow.

    A day whose counts are NaN is a gap, and has no band.
    """
    model = newszoo.load(FORECASTER)
    if not isinstance(model, ForecastPredictor):
        raise InputError(f"{FORECASTER} is a model for {model.manifest.task}. Rename the folder that has its name.")
    days, ranges = np.flatnonzero(~np.isnan(counts[0])), np.full((len(counts), counts.shape[1] + 1, 3), np.nan)
    if len(days) >= FEWEST_DAYS:
        series = Series.of_grid(model.clock, first_day * float(DAY), days, counts[:, days])
        entries = np.arange(len(series)).reshape(len(counts), -1)
        ranges[:, days] = model.ranges(series, entries.ravel(), 0, 1).reshape(len(counts), -1, 3)
        ranges[:, days[:FEWEST_DAYS]], ranges[:, -1] = np.nan, model.ranges(series, entries[:, -1], 1, 1)[:, 0]
    return ranges


def days_of(pile: Pile, purpose: str) -> tuple[int, np.ndarray]:
    """The first day, from 1970, and each article's day from that; -1 if it is undated."""
    if np.isnan(pile.times).all():
        raise InputError(f"{purpose} needs dates. Add a published column, or choose one with --column published=NAME.")
    first = int(np.nanmin(pile.times) // DAY)
    return first, np.nan_to_num(pile.times // DAY - first, nan=-1).astype(int)


def alarm_levels(ranges: np.ndarray) -> np.ndarray:
    """The least count that gives a warning. One day in ten is above the band itself, which would be too many."""
    return np.floor(MARGIN * ranges[..., 2]) + 2
