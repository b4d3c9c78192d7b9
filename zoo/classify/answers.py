"""From a matrix of scores to the categories chosen."""

import numpy as np


def ranked(scores: np.ndarray, top: int) -> np.ndarray:
    """The columns of each row's `top` highest scores, best first."""
    if scores.shape[1] <= max(top, 32):
        return np.argsort(-scores, axis=1, kind="stable")[:, :top]
    best = np.sort(np.argpartition(-scores, top, axis=1)[:, :top], axis=1)
    return np.take_along_axis(best, ranked(np.take_along_axis(scores, best, axis=1), top), axis=1)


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
