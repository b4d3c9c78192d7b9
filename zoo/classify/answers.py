"""From a matrix of scores to the categories chosen."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from newszoo.manifest import Label
from newszoo.tables.cells import Name


def chosen_categories(scores: np.ndarray, thresholds: np.ndarray | None) -> list[list[int]]:
    """Each row's best category and then, given thresholds, every other that reaches its own."""
    best = scores.argmax(axis=1)
    if thresholds is None:
        return best[:, None].tolist()
    passed = scores >= thresholds
    passed[np.arange(len(best)), best] = True
    return [
        sorted(np.flatnonzero(flags).tolist(), key=lambda at: -row[at])
        for flags, row in zip(passed, scores, strict=True)
    ]


class Family:
    """The categories above the labels. A parent's score is that of all the labels under it, and its own."""

    def __init__(self, labels: list[Label], exclusive: bool) -> None:
        self._labels, self._combine = labels, np.sum if exclusive else np.max
        self._under: dict[Name, list[int]] = {parent: [] for label in labels for parent in label.parents}
        for number, label in enumerate(labels):
            for name in self._under.keys() & {label.name, *label.parents}:
                self._under[name].append(number)

    def __bool__(self) -> bool:
        return bool(self._under)

    def above(self, scores: np.ndarray, best: list[int]) -> Iterator[list[dict[str, Any]]]:
        """For each row, the parents of its best category, nearest first."""
        needed = {parent for number in set(best) for parent in self._labels[number].parents}
        totals = {name: self._combine(scores[:, self._under[name]], axis=1).clip(0, 1).tolist() for name in needed}
        for row, number in enumerate(best):
            yield [{"category": name, "score": round(totals[name][row], 6)} for name in self._labels[number].parents]
