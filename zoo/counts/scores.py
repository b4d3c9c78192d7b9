"""Scores for predicted counts, and the parts of a report that both tasks have."""

from typing import Any

import numpy as np

from newszoo.manifest import Manifest
from newszoo.page import line_chart, section, table

# The stages of training that the report compares.
MAIN, PLAIN = "network", "plain_bp"


def mae_log1p(predicted: np.ndarray | float, truth: np.ndarray) -> float:
    return float(np.abs(np.log1p(predicted) - np.log1p(truth)).mean())


def count_metrics(ranges: np.ndarray, truth: np.ndarray) -> dict[str, Any]:
    """`ranges` is [rows, 3] of low, value and high. A count on an end of its range is inside it, 0 included."""
    low, value, high = ranges.T
    inside = (low <= truth) & (truth <= high)
    return {
        "mae_log1p": mae_log1p(value, truth),
        "mae": float(np.abs(value - truth).mean()),
        "coverage": float(inside.mean()),
        "coverage_where_low_above_0": float(inside[low > 0].mean()) if low.any() else None,
    }


def training_sections(manifest: Manifest, unit: str) -> list[str]:
    parts, history = [], manifest.training.get("history", {})
    names = {MAIN: manifest.config["preset"], PLAIN: "plain BP"}
    curves = {
        name: [
            (epoch, scores.get("dev_quantile_loss", scores["train_loss"]))
            for epoch, scores in enumerate(history[stage], 1)
        ]
        for stage, name in names.items()
        if stage in history
    }
    note = "Quantile loss on the dev rows. Plain BP has the same features, 16 sigmoid units and gradient descent."
    parts.append(section("Convergence", note, line_chart(curves, "epoch", "loss")))
    if rules := manifest.scores.get("rules"):
        rows = [(f"{rule['rule']}: about {rule['value']:,.10g} {unit}".strip(), rule["share"]) for rule in rules]
        note = "Each rule's most telling conditions, and the median of the rows that fire it. They prove no cause."
        parts.append(section("Fuzzy rules", note, table(("rule", "share of rows"), rows)))
    if trials := manifest.scores.get("trials"):
        parts.append(
            section("Trials", "Short runs that chose the settings.", table(list(trials[0]), map(dict.values, trials)))
        )
    return parts
