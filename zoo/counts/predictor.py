"""Run a graph that predicts counts."""

from typing import Any

import numpy as np

from newszoo.predictor import Predictor

# Small enough that a batch's hidden units stay in the processor's cache.
BATCH_ROWS = 512


class CountPredictor(Predictor):
    def counts(self, columns: np.ndarray) -> np.ndarray:
        """[rows, steps, 3] of low, value and high, from the graph's `columns`."""
        batches = (columns[start : start + BATCH_ROWS] for start in range(0, len(columns), BATCH_ROWS))
        counts = np.concatenate([self.session.run(["counts"], {"columns": batch})[0] for batch in batches])
        return counts.astype(float).round(4).reshape(len(columns), -1, 3)

    def listed(self, counts: np.ndarray) -> Any:
        """Whole numbers, if the training counts were."""
        return (counts.astype(np.int64) if self.manifest.data["whole_counts"] else counts).tolist()

    @property
    def _leeway(self) -> float:
        """On other hardware a whole count can round the other way."""
        return 1 if self.manifest.data["whole_counts"] else super()._leeway
