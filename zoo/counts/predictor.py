"""Run a graph that predicts counts."""

from typing import Any

import numpy as np

from newszoo.predictor import Predictor
from newszoo.runtime import run_columns


class CountPredictor(Predictor):
    def counts(self, columns: np.ndarray) -> np.ndarray:
        """[rows, steps, 3] of low, value and high, from the graph's `columns`."""
        return run_columns(self.session, "counts", columns).round(4).reshape(len(columns), -1, 3)

    def listed(self, counts: np.ndarray) -> Any:
        """Whole numbers, if the training counts were."""
        return (counts.astype(np.int64) if self.manifest.data["whole_counts"] else counts).tolist()

    @property
    def _leeway(self) -> float:
        """On other hardware a whole count can round the other way."""
        return 1 if self.manifest.data["whole_counts"] else super()._leeway
