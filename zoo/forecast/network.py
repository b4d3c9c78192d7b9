"""Forecasting's features, in front of the fuzzy-BP network."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from newszoo.counts.network import CountNetwork, Fixed
from newszoo.counts.rules import Term
from newszoo.forecast.clock import Clock
from newszoo.forecast.config import TRAINING, ForecastConfig
from newszoo.forecast.series import Series
from newszoo.network import Feed
from newszoo.tables.reader import read_table
from newszoo.tables.rows import Chunk

# How fast each of the running means forgets.
DECAYS = (0.5, 0.8, 1.0)
RECENT = 8
SUMMARIES = (
    Term("level", "last value low", "last value high"),
    Term("level", "recent values low", "recent values high"),
    None,
    Term("usual", "usual level low", "usual level high"),
    Term("trend", "below its usual level", "above its usual level"),
    Term("change", "falling", "rising"),
    Term("swings", "steady", "swinging"),
    Term("zeros", None, "many zeros"),
    Term("history", "history short", "history long"),
)


class Window(Fixed):
    """A history and its calendar [batch, window + 3] to features, and the last log1p value as the level.

    The features are the SUMMARIES, each earlier value against the last, the recent ones as ratios and as bends of
    the curve, and calendar flags. Nothing tells a step's position, once a series is longer than the window.
    """

    decays: Tensor  # [window, means]
    flag_sources: Tensor  # [flags]: which of the three calendar codes,
    flag_codes: Tensor  # and which of its values.
    means: Tensor  # [features]
    scales: Tensor

    def expanded(self, columns: Tensor) -> tuple[Tensor, Tensor]:
        history, calendar = columns[:, :-3], columns[:, -3:]
        present = ~history.isnan()
        known, logs = present.float(), (torch.where(present, history, 0).clamp(0) + 1).log()
        running = (logs @ self.decays) / (known @ self.decays).clamp(1e-30)
        logs = torch.where(present, logs, running[:, :1])
        last, count = logs[:, -1:], known.sum(1, keepdim=True)
        earlier, changes = logs[:, :-1] - last, logs[:, 1:] - logs[:, :-1]
        swings = (changes.abs() * known[:, :-1]).sum(1, keepdim=True) / count.clamp(1)
        zeros = (history == 0).float().sum(1, keepdim=True) / count.clamp(1)
        summaries = [last, running, last - running[:, -1:], changes[:, -1:], swings, zeros, (count + 1).log()]
        ratios = (logs[:, -RECENT:] - last).clamp(max=1.5).exp()
        slopes = ratios[:, 1:] - ratios[:, :-1]
        details = [earlier, slopes, slopes[:, 1:] - slopes[:, :-1], known[:, -3:]]
        flags = calendar.index_select(1, self.flag_sources) == self.flag_codes
        return torch.cat([*summaries, *details, flags.float()], 1), last

    def forward(self, columns: Tensor) -> tuple[Tensor, Tensor]:
        expanded, last = self.expanded(columns)
        return ((expanded - self.means) * self.scales).clamp(-12, 12), last


class ForecastNetwork(CountNetwork):
    features_type = Window
    config: ForecastConfig

    def example(self) -> np.ndarray:
        return np.r_[np.arange(self.config.window or 0) % 5, 0, 0, 0].astype(np.float32)

    def metadata(self) -> dict[str, str]:
        shape = {"window": self.config.window, "horizon": self.config.horizon, "clock": self.data["clock"]}
        return {"input_kind": "columns", "outputs": '["low", "value", "high"]'} | {
            k: json.dumps(v) for k, v in shape.items()
        }

    def feeds(self, records: Sequence[Mapping[str, Any]]) -> Iterable[Feed]:
        series = Series.read(Chunk.join(read_table(records, TRAINING)), self.config.gaps, Clock(**self.data["clock"]))
        return [{"columns": series.columns(np.arange(len(series))[:2_000], self.config.window or 0, 1)}]
