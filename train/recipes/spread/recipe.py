"""From a table with a count target to a spread model."""

from pathlib import Path
from typing import Any

import numpy as np

from newszoo.spread.config import SpreadConfig
from newszoo.spread.inputs import DATE_PARTS, TEXT_PARTS, Input
from newszoo.train.prepared import load_arrays, store_arrays
from newszoo.train.recipe import Trained
from newszoo.train.recipes.counts.examples import Examples, thinned
from newszoo.train.recipes.counts.recipe import CountRecipe
from newszoo.train.recipes.counts.stage import EPOCHS
from newszoo.train.recipes.spread.examples import TableExamples
from newszoo.train.recipes.spread.table import read_examples


class SpreadRecipe(CountRecipe):
    task = "spread"
    config: SpreadConfig

    def read(self, folder: Path) -> str:
        return store_arrays(folder, *read_examples(self.job, self.config))

    def _open(self, folder: Path) -> None:
        self.arrays, self.data = load_arrays(folder)
        self.inputs = [Input(**each) for each in self.data["inputs"]]
        self._table = TableExamples(self.inputs, self.arrays, self.job.dev is not None)

    def _examples(self, config: SpreadConfig) -> Examples:
        return self._table

    def _candidates(self) -> dict[str, tuple[int, ...]]:
        """Noisy counts are best learnt briefly, and a clear pattern at length."""
        return (
            {"epochs": (EPOCHS // 2, EPOCHS // 5, 2 * EPOCHS), **super()._candidates()}
            if self.config.optimizer != "lm"
            else super()._candidates()
        )

    def _record(self, row: np.ndarray, made_up: int) -> dict[str, Any]:
        record: dict[str, Any] = {}
        for each, value in zip(self.inputs, row.tolist(), strict=True):
            if each.part in DATE_PARTS:
                record[each.column] = f"2024-03-{1 + made_up % 28:02}T{made_up % 24:02}:30"
            elif each.part in TEXT_PARTS:
                record[each.column] = "#早间新闻# 新地铁线今天开通 " * (1 + made_up % 3)
            elif each.part == "category":
                record[each.column] = ["", *each.levels][int(value)]
            else:
                record[each.column] = value if value == value else None
        return record

    def finish(self) -> Trained:
        columns = self.arrays["columns"]
        samples = [self._record(columns[row], row) for row in thinned(np.arange(len(columns)), 500).tolist()]
        # Quartiles of each column by itself, which are no user's row.
        made_up = np.nanquantile(columns, [0.25, 0.5, 0.75], axis=0, method="nearest")
        reference = [self._record(row, number) for number, row in enumerate(made_up)]
        return self._trained(samples, reference, "Predicts a count from an item's attributes")
