"""Fit, on dev rows, the few numbers that turn scores into probabilities and answers."""

import numpy as np
from scipy import optimize, special

from newszoo.classify.config import KNEE

# A category needs this many dev rows for a threshold of its own.
OWN_THRESHOLD_FROM = 30
# Draws the weights toward each other, which matters only where dev is small.
TOGETHER = 0.3


def fit_weights(scores: list[np.ndarray], truth: np.ndarray, multi_label: bool) -> tuple[np.ndarray, float]:
    """The weights of some score matrices and of a constant that give the lowest log loss, and that loss.

    Targets are pulled in by one row's worth, as in Platt scaling, so a small dev set with no mistakes
    does not make the model certain.
    """
    rows, count = truth.shape
    inputs = np.stack([*scores, np.ones_like(scores[0])]).astype(np.float64)
    targets = (truth * rows + 1 / count) / (rows + (2 / count if multi_label else 1))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = np.tensordot(weights, inputs, 1)
        totals = np.logaddexp(0, logits) if multi_label else special.logsumexp(logits, axis=1, keepdims=True)
        errors = np.exp(logits - totals) - targets
        spread = np.r_[weights[:-1] - weights[:-1].mean(), 0]
        total = totals.sum() - (targets * logits).sum() + TOGETHER * spread @ spread
        return total / rows, (np.tensordot(inputs, errors, 2) + 2 * TOGETHER * spread) / rows

    bounds = [(0.01, 100)] * len(scores) + [(-50, 50) if multi_label else (0, 0)]
    start = [1.0] * len(scores) + [0.0]
    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds)
    return best.x.astype(np.float32), float(best.fun)


def fit_calibration(scores: np.ndarray, truth: np.ndarray, multi_label: bool) -> tuple[np.ndarray, float]:
    return fit_weights([np.minimum(scores, KNEE), np.maximum(scores, KNEE)], truth, multi_label)


def dev_scores(scores: np.ndarray, truth: np.ndarray, multi_label: bool) -> dict[str, float]:
    """The loss once calibrated, which is steadier than accuracy for choosing an epoch, and the accuracy."""
    right = truth[np.arange(len(truth)), scores.argmax(axis=1)]
    return {"loss": fit_calibration(scores, truth, multi_label)[1], "accuracy": float(right.mean())}


def fit_thresholds(probabilities: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """For several labels a row: the cut with the best F1, over all categories or for one that has the rows."""
    cuts = np.linspace(0.2, 0.8, 13)
    cuts = cuts[np.argsort(abs(cuts - 0.5), kind="stable")]
    right = np.array([((probabilities >= cut) * truth).sum(axis=0) for cut in cuts])
    either = np.array([(probabilities >= cut).sum(axis=0) for cut in cuts]) + truth.sum(axis=0)
    shared = cuts[(right.sum(axis=1) / either.sum(axis=1)).argmax()]
    return np.where(truth.sum(axis=0) >= OWN_THRESHOLD_FROM, cuts[(right / either.clip(1)).argmax(axis=0)], shared)
