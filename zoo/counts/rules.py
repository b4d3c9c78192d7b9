"""Fuzzy rules: centres from fuzzy c-means, and how strongly a row fires each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

# Near 1, since in many dimensions the usual 2 pulls every centre to the mean.
FUZZINESS, ROUNDS = 4 / 3, 25
SHARPNESS = 3.0
MOST_CONDITIONS = 3


@dataclass(frozen=True)
class Term:
    """How a rule speaks of a feature: the words for a low and for a high value, where it has any."""

    column: str
    low: str | None
    high: str


def relevance(features: np.ndarray, target: np.ndarray, terms: Sequence[Term | None]) -> np.ndarray:
    """Each feature's share of a distance, by its correlation with the target. Those with no words have none."""
    x, y = features - features.mean(axis=0), target - target.mean()
    correlations = np.abs(y @ x) / (np.linalg.norm(x, axis=0) * np.linalg.norm(y) + 1e-9)
    shares = (correlations + 0.02) * [term is not None for term in terms]
    return shares / shares.sum()


def find_rules(features: np.ndarray, shares: np.ndarray, count: int) -> dict[str, Tensor]:
    """The centres, and the precisions of Gaussian memberships around them: [features, rules] each."""
    features = features.astype(float)
    distinct = np.unique(features * (shares > 0), axis=0)
    centres = distinct[np.random.default_rng(0).permutation(len(distinct))[:count]]
    for _ in range(ROUNDS):
        distances = (features**2 @ shares)[:, None] - 2 * features @ (centres * shares).T + centres**2 @ shares
        pulls = distances.clip(1e-6) ** (-1 / (FUZZINESS - 1))
        weights = (pulls / pulls.sum(axis=1, keepdims=True)) ** FUZZINESS
        weights /= weights.sum(axis=0)
        centres = weights.T @ features
    variances = weights.T @ features**2 - centres**2 + features.var(axis=0) / 4 + 1e-3
    parts = {"centres": centres, "precisions": SHARPNESS * shares / variances}
    return {name: torch.from_numpy(each.T.copy()).float() for name, each in parts.items()}


def strengths(features: Tensor, centres: Tensor, precisions: Tensor) -> Tensor:
    """[batch, rules]: a softmax of each rule's mean log membership. Their product would vanish in many dimensions."""
    logs = (
        features @ (2 * centres * precisions) - features.square() @ precisions - (centres.square() * precisions).sum(0)
    )
    return logs.softmax(1)


def in_words(
    features: np.ndarray, fired: np.ndarray, counts: np.ndarray, terms: Sequence[Term | None], shares: np.ndarray
) -> list[dict[str, str | float]]:
    """Each rule's most telling conditions, the median count of the rows that fire it, and their share of all."""
    order, rules = np.argsort(counts), dict[str, np.ndarray]()
    for weights in fired.T[np.argsort(-fired.sum(axis=0))]:
        if weights.mean() < 0.005:
            continue
        shifts = (weights @ features / weights.sum() - features.mean(axis=0)) / (features.std(axis=0) + 1e-9)
        conditions: dict[str, str] = {}
        for at in np.argsort(-np.abs(shifts) * np.sqrt(shares)):
            if (term := terms[at]) and abs(shifts[at]) > 0.4 and (words := term.high if shifts[at] > 0 else term.low):
                conditions.setdefault(term.column, words)
        key = " and ".join(list(conditions.values())[:MOST_CONDITIONS]) or "all about average"
        rules[key] = rules.get(key, 0) + weights
    found: list[dict[str, str | float]] = []
    for key, weights in rules.items():
        median = counts[order[np.searchsorted(weights[order].cumsum(), weights.sum() / 2)]]
        found.append({"rule": key, "value": float(f"{median:.2g}"), "share": round(float(weights.mean()), 3)})
    return sorted(found, key=lambda rule: -float(rule["value"]))
