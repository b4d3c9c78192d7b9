"""Predict a count and its range for each row."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from newszoo.checkpoint import Checkpoint
from newszoo.collector import collector_paused
from newszoo.counts.predictor import CountPredictor
from newszoo.counts.scores import count_metrics, mae_log1p, training_sections
from newszoo.errors import InputError
from newszoo.page import line_chart, page, score_tables, section
from newszoo.predictor import Options, Record
from newszoo.spread.config import TARGET
from newszoo.spread.inputs import DATE_PARTS, Input, encode
from newszoo.tables import columns
from newszoo.tables.inputs import tell_of_absent
from newszoo.tables.rows import Chunk

CHARTED_ROWS = 120


class SpreadPredictor(CountPredictor):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        self.inputs = [Input(**each) for each in self.manifest.data["inputs"]]
        self._names, self._told = list(dict.fromkeys(each.column for each in self.inputs)), set[str]()
        self.schema, labelled = columns.schema_of(self._names), columns.schema_of(self._names, TARGET)
        self.labelled_schema = replace(labelled, needs=(*labelled.needs, ("target",)))

    def _joins(self, chunk: Chunk) -> bool:
        # A column's other cells can settle how a number or a date is read.
        return len(chunk) == 1 and not any(each.part in DATE_PARTS for each in self.inputs)

    def _ranges(self, chunk: Chunk) -> np.ndarray:
        tell_of_absent(chunk, self._names, self._told)
        return self.counts(encode(chunk, self.inputs))[:, 0]

    def _predict(self, chunk: Chunk, options: Options) -> list[Record]:
        rows = zip(chunk.columns["id"], *self.listed(self._ranges(chunk).T), strict=True)
        with collector_paused():
            return [{"id": own, "value": value, "low": low, "high": high} for own, low, value, high in rows]

    def _evaluate(self, chunks: Iterable[Chunk], options: Options) -> tuple[dict[str, Any], Callable[[], str]]:
        rows = np.vstack(
            [np.empty((0, 4)), *(np.c_[self._ranges(each), columns.counts(each, "target")] for each in chunks)]
        )
        known = rows[~np.isnan(rows[:, 3])]
        if not len(known):
            raise InputError("No row has a target. Check the column (--column target=NAME).")
        ranges, truth = known[:, :3], known[:, 3]
        baseline = {"name": "the training median", "mae_log1p": mae_log1p(self.manifest.data["median"], truth)}
        metrics = {
            "rows": len(known),
            "skipped_rows": len(rows) - len(known),
            **count_metrics(ranges, truth),
            "baseline": baseline,
        }
        return metrics, partial(self._report, metrics, known)

    def _report(self, metrics: dict[str, Any], rows: np.ndarray) -> str:
        logs = np.log10(1 + rows[np.argsort(rows[:, 1], kind="stable")][:: -(-len(rows) // CHARTED_ROWS)]).tolist()
        lines = {name: [(n, row[at]) for n, row in enumerate(logs, 1)] for name, at in (("predicted", 1), ("true", 3))}
        band = [(n, row[0], row[2]) for n, row in enumerate(logs, 1)]
        chart = line_chart(lines, "rows, by their prediction", "log10(1 + count)", band)
        parts = [
            section("Scores", "A count on an end of its range is inside it.", *score_tables(metrics)),
            section("Predictions and their ranges", "A sample of the rows.", chart),
            *training_sections(self.manifest, self.manifest.columns.get("target", "")),
        ]
        return page(f"Evaluation of {self.name}", parts)
