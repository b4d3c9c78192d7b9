"""How good lists are."""

import numpy as np

TOP = 10


def list_metrics(lists: np.ndarray, owners: np.ndarray, wanted: np.ndarray, items: int) -> dict[str, float]:
    """`lists` [lists, top] holds items or -1. List `owners[n]` should have the item `wanted[n]`.

    Diversity is one less the share of their items that two lists have in common, over all pairs.
    """
    (count, top), sizes = lists.shape, np.bincount(owners, minlength=len(lists))
    hits = np.isin(np.arange(count)[:, None] << 32 | lists, owners.astype(np.int64) << 32 | wanted) & (lists >= 0)
    gains, shown = 1 / np.log2(np.arange(top) + 2), np.bincount(lists[lists >= 0]).astype(float)
    precision, recall = float(hits.mean()), float(np.mean(hits.sum(axis=1) / sizes))
    return {
        "precision": precision,
        "recall": recall,
        "f1": 2 * precision * recall / (precision + recall or 1),
        f"ndcg_at_{TOP}": float(
            np.mean(hits[:, :TOP] @ gains[:TOP] / gains.cumsum()[sizes.clip(1, min(TOP, top)) - 1])
        ),
        "diversity": float(1 - shown @ (shown - 1) / max(count * (count - 1) * top, 1)),
        "coverage": int(np.count_nonzero(shown)) / items,
    }
