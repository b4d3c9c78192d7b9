"""Fit the scaling of a table's columns, and hold its rows as features."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from newszoo.counts.rules import Term
from newszoo.spread.inputs import Input
from newszoo.spread.network import Scaling
from newszoo.train.recipes.counts.examples import Examples

SEGMENTS, MOST_FLAGS = 8, 24
# Values beyond this share of the training ones, at either end, count as that far and no further.
TAIL = 0.002
# A level's mean is drawn towards the overall one by so many rows' worth.
SHRINKAGE = 3
ENOUGH_ROWS, PAGE_ROWS = 20, 10_000


class TableExamples(Examples):
    scaling: Scaling

    def __init__(self, inputs: Sequence[Input], arrays: Mapping[str, np.ndarray], dev_is_given: bool) -> None:
        columns, times, is_dev = arrays["columns"], arrays["times"], arrays["is_dev"]
        self._counts, self.train, self.dev = arrays["counts"][:, None], np.flatnonzero(~is_dev), np.flatnonzero(is_dev)
        order = np.lexsort((np.random.default_rng(0).random(len(times)), np.nan_to_num(times, nan=-np.inf), is_dev))
        learnt = order[: len(self.train)] if dev_is_given else order
        self.ages = (np.argsort(order) / len(learnt)).clip(max=1) * ~np.isnan(times).all()
        logs = np.log1p(arrays["counts"])
        level = np.median(logs[learnt])
        table, level_means = _level_means(inputs, columns, logs - logs[learnt].mean(), order, len(learnt))
        self.scaling = scaling = _unscaled(inputs, columns[learnt], table, level)

        def in_pages(rows: np.ndarray) -> list[tuple[Tensor, Tensor]]:
            pages = np.array_split(rows, len(rows) // PAGE_ROWS + 1)
            return [(torch.from_numpy(columns[page]), torch.from_numpy(level_means[page])) for page in pages]

        expanded, missing = map(
            torch.cat,
            zip(*(scaling.expanded(*page) for page in in_pages(learnt[:: len(learnt) // 200_000 + 1])), strict=True),
        )
        self.terms = _choose_features(scaling, inputs, columns[learnt], expanded, missing)
        self._features = torch.cat([scaling(*page)[0] for page in in_pages(np.arange(len(columns)))])

    def features(self, rows: np.ndarray) -> tuple[Tensor, Tensor]:
        return self._features[rows], self.scaling.get_buffer("level")

    def counts(self, rows: np.ndarray, hide_dev: bool = False) -> np.ndarray:
        return self._counts[rows]


def _level_means(
    inputs: Sequence[Input], columns: np.ndarray, targets: np.ndarray, order: np.ndarray, learnt: int
) -> tuple[list[np.ndarray], np.ndarray]:
    """For each column, the mean target of each code; and for each row, that of its level over the rows before it."""
    tables, earlier = [], np.zeros(columns.shape, np.float32)
    counted = (np.arange(len(order)) < learnt).astype(float)
    for at, each in enumerate(inputs):
        codes = columns[order, at].astype(int) if each.levels else np.zeros(len(order), int)
        sums, sizes = (np.bincount(codes, x, len(each.levels) + 1) for x in (targets[order] * counted, counted))
        tables.append(sums / (sizes + SHRINKAGE))
        if each.levels:
            grouped = np.argsort(codes, kind="stable")
            firsts = np.searchsorted(codes[grouped], codes[grouped])
            before = [np.append(0, x[grouped].cumsum()[:-1]) for x in (targets[order] * counted, counted)]
            earlier[order[grouped], at] = (before[0] - before[0][firsts]) / (before[1] - before[1][firsts] + SHRINKAGE)
    return tables, earlier


def _unscaled(inputs: Sequence[Input], columns: np.ndarray, tables: list[np.ndarray], level: float) -> Scaling:
    """All that `Scaling.expanded` needs."""
    knots, ranks, bounds = [], [], []
    for values in columns.T.astype(float):
        values = np.sort(values[~np.isnan(values)])
        knots.append(np.quantile(values, [TAIL, *np.arange(1, SEGMENTS) / SEGMENTS, 1 - TAIL], method="nearest"))
        if knots[-1][0] == knots[-1][-1]:
            knots[-1][[0, -1]] = values[[0, -1]]
        ranks.append(sum(np.searchsorted(values, knots[-1], side) for side in ("left", "right")) / (2 * len(values)))
        bounds.append(np.sign(knots[-1][[0, -1]]) * np.log1p(np.abs(knots[-1][[0, -1]])))
    widths = np.diff(knots)
    flags = [
        (at, code) for at, each in enumerate(inputs) for code in range(1, min(len(each.levels), MOST_FLAGS) + 1)
    ] or [(0, -1)]
    floats = {
        "knots": np.array(knots)[:, :-1].T,
        "slopes": (1 / np.where(widths > 0, widths, np.inf).clip(1e-30)).T,
        "rises": np.diff(np.array(ranks)).T,
        "bounds": np.array(bounds).T,
        "flag_codes": [code for _, code in flags],
        "table": np.concatenate(tables),
        "table_starts": np.cumsum([0, *map(len, tables[:-1])]),
        "table_sizes": [len(each.levels) for each in inputs],
        "level": [[level]],
    }
    return Scaling(
        is_category=torch.tensor([each.part == "category" for each in inputs]),
        flag_sources=torch.tensor([at for at, _ in flags]),
        **{name: torch.tensor(np.array(each), dtype=torch.float32).contiguous() for name, each in floats.items()},
    )


def _choose_features(
    scaling: Scaling, inputs: Sequence[Input], columns: np.ndarray, expanded: Tensor, missing: Tensor
) -> list[Term | None]:
    """Give `scaling` its features and their scales. Returns how the rules speak of each."""
    count, features = len(inputs), list[tuple[int, int, Term | None]]()
    for at, each in enumerate(inputs):
        name, distinct = each.name, np.unique(columns[~np.isnan(columns[:, at]), at]).tolist()
        if each.part != "category":
            words = (
                ("no", "yes") if distinct == [0, 1] else ("early", "late") if each.part == "hour" else ("low", "high")
            )
            features.append((at, at, Term(name, *(f"{name} {word}" for word in words))))
            features += [(count + at, at, None)] * (len(distinct) > 2)
        elif len(each.levels) > MOST_FLAGS:
            features.append((3 * count + at, at, Term(name, f"{name} usually low", f"{name} usually high")))
        if missing[:, at].any():
            features.append((2 * count + at, at, Term(name, None, f"{name} {'rare' if each.levels else 'missing'}")))
    for flag, (at, code) in enumerate(
        zip(scaling.flag_sources.tolist(), scaling.flag_codes.int().tolist(), strict=True)
    ):
        if code > 0:
            features.append(
                (4 * count + flag, at, Term(inputs[at].name, None, f"{inputs[at].name} {inputs[at].levels[code - 1]}"))
            )

    chosen, sources = torch.tensor([feature[:2] for feature in features]).T
    is_gap_flag = chosen // count == 2
    values = torch.where(is_gap_flag | ~missing[:, sources], expanded[:, chosen], torch.nan)
    means = values.nanmean(0).nan_to_num()
    spreads = (values - means).square().nanmean(0).nan_to_num().sqrt()
    # Scaling a rare flag to unit variance would make it huge where it is raised.
    is_flag = is_gap_flag | (chosen >= 4 * count)
    scales = torch.where(
        is_flag, 2, 1 / torch.maximum(spreads, (values - means).abs().nan_to_num().amax(0) / 6).clamp(1e-3)
    )
    # What only a few rows have would be learnt from their noise, and then applied to every later row that has it.
    unusual = ((values - values.nanmedian(0).values).abs() > 1e-6).sum(0)
    scales *= (unusual / min(ENOUGH_ROWS, len(values) / 10)).clamp(max=1) ** 2
    fitted = {"chosen": chosen, "sources": sources, "is_gap_flag": is_gap_flag, "means": means, "scales": scales}
    for name, tensor in fitted.items():
        scaling.register_buffer(name, tensor.clone())
    return [term for _, _, term in features]
