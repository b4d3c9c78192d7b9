"""What a task gives the count networks to learn from."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from torch import Tensor

from newszoo.counts.network import Fixed
from newszoo.counts.rules import Term

SAMPLE_ROWS = 10_000


class Examples(ABC):
    """Rows are numbers below `len(ages)`. `ages` runs from 0 for the earliest to 1 for the latest, or is all 0."""

    scaling: Fixed
    terms: Sequence[Term | None]
    train: np.ndarray
    dev: np.ndarray
    ages: np.ndarray

    @abstractmethod
    def features(self, rows: np.ndarray) -> tuple[Tensor, Tensor]:
        """As `scaling` gives them, with the level [rows, 1]."""

    @abstractmethod
    def counts(self, rows: np.ndarray, hide_dev: bool = False) -> np.ndarray:
        """[rows, steps], with NaN where there is none."""


def thinned(rows: np.ndarray, most: int = SAMPLE_ROWS) -> np.ndarray:
    return rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
