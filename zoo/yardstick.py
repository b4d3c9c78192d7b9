"""How two models of one task are compared."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from newszoo.tables.rows import Chunk

if TYPE_CHECKING:
    import numpy as np

HIGHER, LOWER = 1, -1


@dataclass(frozen=True)
class Yardstick:
    """The first of `metrics` that an evaluation has decides.

    `truth` is the role that training learns, whose rows must be held back to be scored; a task that learns none is
    scored on rows that it trained on. With `stratified`, the rows of a rare truth all stay in training. A task whose
    rows depend on each other gives `latest`: from a table and a share, the rows to hold back, and the options with
    which `evaluate` scores only those; or None for a table that has no times.
    """

    metrics: Mapping[str, int]
    truth: str | None = None
    stratified: bool = False
    latest: Callable[[Chunk, float], tuple["np.ndarray", dict[str, Any]] | None] | None = None

    def metric_of(self, *evaluations: Mapping[str, Any]) -> str | None:
        return next((name for name in self.metrics if all(name in each for each in evaluations)), None)
