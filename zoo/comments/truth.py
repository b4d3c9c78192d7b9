"""Which comments count as useful, and how well some scores find those."""

from typing import Any

import numpy as np

from newszoo.errors import InputError
from newszoo.metrics import average_precision, roc_auc
from newszoo.tables import cells, columns
from newszoo.tables.rows import Chunk

LENGTH_BANDS = 10
_WORDS = dict.fromkeys(("useful", "helpful", "constructive", "有用"), 1.0)
_WORDS |= dict.fromkeys(("useless", "not useful", "unhelpful", "not constructive", "无用", "没用"), 0.0)


def _label(cell: Any) -> float:
    return _WORDS[word] if (word := cells.folded(cell)) in _WORDS else columns.flag_or_number(cell)


def marks(table: Chunk, role: str) -> np.ndarray:
    """Each row's label or votes as a number; NaN where it has none, or no text. Votes can be a negative balance."""
    return np.where(list(map(bool, table.columns["text"])), columns.numbers(table, role, _label), np.nan)


def useful(values: np.ndarray, least: float, role: str, source: str) -> np.ndarray:
    if len(set(chosen := values >= least)) < 2:
        raise InputError(
            f"{source}: comments count as useful where the {role} column has {least:g} or more, and that "
            f"leaves {sum(chosen)} of {len(chosen)}. Give some of each kind, or check --column {role}=NAME."
        )
    return chosen


def usefulness_metrics(scores: np.ndarray, truth: np.ndarray, lengths: np.ndarray, articles: np.ndarray) -> dict:
    """Length alone is the baseline, and within a tenth of the comments by length it has little to go on."""
    bands = np.searchsorted(np.quantile(lengths, np.arange(1, LENGTH_BANDS) / LENGTH_BANDS), lengths)

    def of(values: np.ndarray) -> dict[str, float | None]:
        return {
            "roc_auc": roc_auc(values, truth),
            "average_precision": average_precision(values, truth),
            "roc_auc_at_equal_length": roc_auc(values, truth, bands),
            "roc_auc_within_articles": roc_auc(values, truth, articles),
        }

    return {"rows": len(truth), **of(scores), "baseline": {"name": "length alone", **of(lengths)}}
