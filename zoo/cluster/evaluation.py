"""Score clusters beside a single one, and write them up."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from newszoo.cluster.modes import Modes
from newszoo.page import line_chart, page, score_tables, section, table
from newszoo.tables import cells


def cluster_metrics(modes: Modes, levels: Sequence[Sequence[str]], labels: Sequence[Any]) -> dict[str, Any]:
    shares = modes.shares(levels)
    nearest = shares.argmin(axis=0)
    from_one_mode = np.mean([np.array(own) != Counter(own).most_common(1)[0][0] for own in levels], axis=0)
    metrics: dict[str, Any] = {
        "rows": len(labels),
        "dissimilarity": float(modes.dissimilarities(shares).mean()),
        "novel": float(modes.are_novel(shares).mean()),
    }
    baseline = {"name": "one cluster", "dissimilarity": float(modes.dissimilarities(from_one_mode[None]).mean())}
    if any(label is not None for label in labels):
        metrics["purity"], baseline["purity"] = _purity(nearest, labels), _purity(0 * nearest, labels)
    sizes = np.bincount(nearest, minlength=len(shares)).tolist()
    return metrics | {"per_cluster": [{"cluster": at, "rows": n} for at, n in enumerate(sizes)], "baseline": baseline}


def _purity(clusters: np.ndarray, labels: Sequence[Any]) -> float:
    """The share of labelled rows that have their cluster's commonest label."""
    labelled = zip(clusters.tolist(), labels, strict=True)
    pairs = Counter((cluster, cells.folded(label)) for cluster, label in labelled if label is not None)
    commonest = {cluster: count for (cluster, _), count in reversed(pairs.most_common())}
    return sum(commonest.values()) / pairs.total()


def report(name: str, metrics: Mapping[str, Any], modes: list[dict[str, str]], objectives: list[float]) -> str:
    header = ("", *(f"cluster {number}" for number in range(len(modes))))
    rows = [(column, *(mode[column] for mode in modes)) for column in modes[0]]
    chart = line_chart({"objective": list(enumerate(objectives, 1))}, "round", "objective")
    parts = [
        section("Scores", "The dissimilarity is a row's to its nearest mode.", *score_tables(metrics)),
        section("Modes", "Each cluster's typical row.", table(header, rows)),
        section("Convergence", "From the training run.", chart),
    ]
    return page(f"Evaluation of {name}", parts)
