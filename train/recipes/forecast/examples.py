"""The windows of some series, cut as they are needed."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from newszoo.forecast.network import DECAYS, SUMMARIES, Window
from newszoo.forecast.series import Series
from newszoo.train.recipes.counts.examples import Examples, thinned


class SeriesExamples(Examples):
    """A row is an entry of the series: the first step to forecast, from the window before it."""

    def __init__(self, series: Series, rows: np.ndarray, is_dev: np.ndarray, window: int, horizon: int) -> None:
        self.series, self.window, self.horizon = series, window, horizon
        self.train, self.dev = rows[~is_dev[rows]], rows[is_dev[rows]]
        self._without_dev = replace(series, values=np.where(is_dev, np.float32("nan"), series.values))
        self.ages = (series.ticks - series.ticks.min()) / max(np.ptp(series.ticks), 1) * (series.clock.unit != "step")

        sample = torch.from_numpy(series.columns(thinned(self.train), window))
        flags = [(at, code) for at in range(3) for code in sample[:, at - 3].unique().tolist() if code] or [(0, -1)]
        decays = (torch.tensor(DECAYS) ** torch.arange(window - 1, -1, -1)[:, None]).clamp(1e-20)
        sources, codes = torch.tensor(flags).float().T
        self.scaling = scaling = Window(decays=decays, flag_sources=sources.long(), flag_codes=codes.clone())
        expanded = scaling.expanded(sample)[0]
        scales = 1 / expanded.std(0, correction=0).clamp(0.03)
        # A feature that never varied in training has taught nothing.
        scales[expanded.amax(0) == expanded.amin(0)] = 0
        scales[-len(flags) :] = 2
        scaling.register_buffer("means", expanded.mean(0))
        scaling.register_buffer("scales", scales)
        self.terms = [*SUMMARIES, *[None] * (len(scales) - len(SUMMARIES))]

    def features(self, rows: np.ndarray) -> tuple[Tensor, Tensor]:
        return self.scaling(torch.from_numpy(self.series.columns(rows, self.window)))

    def counts(self, rows: np.ndarray, hide_dev: bool = False) -> np.ndarray:
        return (self._without_dev if hide_dev else self.series).around(rows, 0, self.horizon).astype(float)
