"""The best few of many scores."""

import numpy as np


def ranked(scores: np.ndarray, top: int) -> np.ndarray:
    """The columns of each row's `top` highest scores, best first."""
    if scores.shape[1] <= max(top, 32):
        return np.argsort(-scores, axis=1, kind="stable")[:, :top]
    best = np.sort(np.argpartition(-scores, top, axis=1)[:, :top], axis=1)
    return np.take_along_axis(best, ranked(np.take_along_axis(scores, best, axis=1), top), axis=1)
