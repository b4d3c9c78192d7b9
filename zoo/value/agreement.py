"""How well scores agree with a desk's grades or picks."""

from typing import Any

import numpy as np

from newszoo.errors import InputError
from newszoo.metrics import average_precision, roc_auc
from newszoo.tables import columns
from newszoo.tables.rows import Chunk


def read_labels(table: Chunk) -> np.ndarray:
    """NaN for a row with no label or no text."""
    labels = np.where(table.has_text(), columns.numbers(table, "label"), np.nan) if len(table) else np.empty(0)
    if len(set(labels[~np.isnan(labels)])) < 2:
        raise InputError(
            f"{table.source}: the rows with a text have under two different labels. "
            "Give grades, or picks as 1 and 0, and check --column label=NAME."
        )
    return labels


def are_picks(labels: np.ndarray) -> bool:
    return set(labels) <= {0, 1}


def spearman(one: np.ndarray, other: np.ndarray) -> float:
    from scipy.stats import rankdata

    return float(np.corrcoef(rankdata(one), rankdata(other))[0, 1]) if np.ptp(one) and np.ptp(other) else 0.0


def agreement(scores: np.ndarray, labels: np.ndarray, lengths: np.ndarray, usual: float) -> dict[str, Any]:
    """Picks have the articles' length for a baseline, and grades the `usual` grade."""
    if are_picks(labels):
        own, baseline = (
            {"roc_auc": roc_auc(x, labels > 0), "average_precision": average_precision(x, labels > 0)}
            for x in (scores, lengths)
        )
        return {"rows": len(labels), **own, "baseline": {"name": "length alone", **baseline}}

    def of(guesses: np.ndarray) -> dict[str, float]:
        gaps = abs(np.floor(guesses + 0.5) - np.floor(labels + 0.5))
        shares = {"exact": float(np.mean(gaps == 0)), "within_one": float(np.mean(gaps <= 1))}
        return shares | {"mae": float(abs(guesses - labels).mean()), "spearman": spearman(guesses, labels)}

    return {"rows": len(labels), **of(scores), "baseline": {"name": "the usual grade", **of(scores * 0 + usual)}}
