"""Spread prediction's features, in front of the fuzzy-BP network."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from newszoo.counts.network import CountNetwork, Fixed
from newszoo.network import Feed
from newszoo.spread.inputs import Input, encode
from newszoo.tables.columns import schema_of
from newszoo.tables.reader import read_table


class Scaling(Fixed):
    """Columns [batch, inputs] to features, each of which reads the column `sources` names in one of five ways.

    A number gives its rank among the training values and its signed log; a category of few levels a flag for each,
    and one of many its level's mean target. A value that is missing or unseen leaves these at their means, and
    raises a flag of its own if training had such values.
    """

    is_category: Tensor  # [inputs]
    knots: Tensor  # [segments, inputs]: where each piece of the rank curve starts,
    slopes: Tensor  # one over its width,
    rises: Tensor  # and how far it climbs.
    bounds: Tensor  # [2, inputs] of the logs
    flag_sources: Tensor  # [flags]
    flag_codes: Tensor
    table_starts: Tensor  # [inputs]: where each column's levels begin in `table`
    table_sizes: Tensor
    table: Tensor
    chosen: Tensor  # [features], among all that `expanded` gives
    sources: Tensor
    is_gap_flag: Tensor
    means: Tensor
    scales: Tensor
    level: Tensor

    def expanded(self, columns: Tensor, level_means: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Ranks, logs, gaps and level means [batch, inputs] each, then flags; and which values are missing."""
        missing = columns.isnan() | (self.is_category & ((columns < 1) | (columns > self.table_sizes)))
        values = torch.where(missing, 0, columns)
        ranks = (((values[:, None] - self.knots) * self.slopes).clamp(0, 1) * self.rises).sum(1)
        logs = torch.minimum(torch.maximum(values.sign() * (values.abs() + 1).log(), self.bounds[0]), self.bounds[1])
        if level_means is None:
            places = (self.table_starts + torch.where(self.is_category, values, 0)).long()
            level_means = self.table.gather(0, places.flatten()).view_as(values)
        flags = values.index_select(1, self.flag_sources) == self.flag_codes
        return torch.cat([ranks, logs, missing.float(), level_means, flags.float()], 1), missing

    def forward(self, columns: Tensor, level_means: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Training gives `level_means` that no row's own target has a part in."""
        expanded, missing = self.expanded(columns, level_means)
        features = (expanded.index_select(1, self.chosen) - self.means) * self.scales
        return features * (self.is_gap_flag | ~missing.index_select(1, self.sources)), self.level


class SpreadNetwork(CountNetwork):
    features_type = Scaling

    @property
    def inputs(self) -> list[Input]:
        return [Input(**each) for each in self.data["inputs"]]

    def example(self) -> np.ndarray:
        return np.ones(len(self.inputs), np.float32)

    def metadata(self) -> dict[str, str]:
        return {
            "input_kind": "columns",
            "columns": json.dumps(self.data["inputs"]),
            "outputs": '["low", "value", "high"]',
        }

    def feeds(self, records: Sequence[Mapping[str, Any]]) -> Iterable[Feed]:
        inputs = self.inputs
        return [
            {"columns": encode(chunk, inputs)} for chunk in read_table(records, schema_of([x.column for x in inputs]))
        ]
