"""Scores for answers that are categories, or a yes and a no."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

CALIBRATION_BINS = 10


def label_matrix(labels: Sequence[Sequence[int]], categories: int) -> sparse.csr_array:
    """[rows, categories], 1 where the row has the label."""
    starts = np.cumsum([0, *map(len, labels)])
    columns = np.fromiter((label for row in labels for label in row), np.int64, starts[-1])
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), shape=(len(labels), categories))


def category_metrics(truth: sparse.csr_array, answers: sparse.csr_array, names: list[Any]) -> dict[str, Any]:
    """Both are [rows, categories] of 0 and 1. A row is accurate if it has just the right categories.

    Macro-F1 is over the categories that occur in either.
    """
    hits = truth.multiply(answers)
    right, support, given = (each.sum(axis=0).astype(float) for each in (hits, truth, answers))
    f1 = 2 * right / np.maximum(support + given, 1)
    columns = (right / np.maximum(given, 1), right / np.maximum(support, 1), f1, support.astype(int))
    return {
        "accuracy": float(np.mean(2 * hits.sum(axis=1) == truth.sum(axis=1) + answers.sum(axis=1))),
        "macro_f1": float(f1[support + given > 0].mean()),
        "micro_f1": float(2 * right.sum() / (support + given).sum()),
        "per_class": [
            dict(zip(("category", "precision", "recall", "f1", "support"), row, strict=True))
            for row in zip(names, *(column.tolist() for column in columns), strict=True)
        ],
    }


def reliability(scores: np.ndarray, right: np.ndarray) -> list[dict[str, float]]:
    """For each tenth of the score range that has answers: their number, mean score and share right."""
    bins = np.minimum((scores * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return [
        {"rows": int(inside.sum()), "score": float(scores[inside].mean()), "right": float(right[inside].mean())}
        for inside in (bins == number for number in np.unique(bins))
    ]


def calibration_error(scores: np.ndarray, right: np.ndarray) -> float:
    """The expected gap between a score and how often answers with that score are right."""
    return sum(each["rows"] * abs(each["score"] - each["right"]) for each in reliability(scores, right)) / len(scores)


def roc_auc(scores: np.ndarray, truth: np.ndarray, groups: np.ndarray | None = None) -> float | None:
    """How often a true row outscores a false one of its own group; a tie is half. None if there is no such pair."""
    owners = np.zeros(len(scores), int) if groups is None else np.unique(groups, return_inverse=True)[1]
    keys, cells = np.unique(owners * len(scores) + np.unique(scores, return_inverse=True)[1], return_inverse=True)
    true, false, owners = np.bincount(cells, truth), np.bincount(cells, ~truth), keys // len(scores)
    below = false.cumsum() - false
    below -= below[np.searchsorted(owners, owners)]
    pairs = np.bincount(owners, true) @ np.bincount(owners, false)
    return float(true @ (below + false / 2) / pairs) if pairs else None


def average_precision(scores: np.ndarray, truth: np.ndarray) -> float:
    """Rows of one score are taken together."""
    steps = np.unique(-scores, return_inverse=True)[1]
    true = np.bincount(steps, truth)
    return float(true @ (true.cumsum() / np.bincount(steps).cumsum()) / true.sum())
