"""Run a scorer's graphs, and find which factors it leans on."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from onnxruntime import InferenceSession

from newszoo import limits
from newszoo.checkpoint import Checkpoint
from newszoo.page import page, score_tables, section
from newszoo.predictor import Options, Predictor
from newszoo.runtime import run_columns
from newszoo.spread.inputs import Input
from newszoo.text import codepoints
from newszoo.threads import in_parallel

WORDING_GRAPH = "wording.onnx"
SHUFFLES = 3
# A graph runs on other threads while the factors are worked out. Call this, once, for its answer.
Pending = Callable[[], np.ndarray]


class ArticleOptions(Options):
    """For a task that can be given further `articles` with the rows."""

    articles: list[Any] | None = None

    @property
    def is_slow(self) -> bool:
        return bool(self.articles)

    def counted(self, records: int) -> Iterator[tuple[str, int, int]]:
        yield from super().counted(records)
        yield "articles", len(self.articles or ()), limits.REQUEST_RECORDS


class ScorerPredictor(Predictor):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        self.inputs = [Input(**each) for each in self.manifest.data["inputs"]]
        # The factors have a part in every answer, and they rest on the other files.
        self.version = hashlib.sha256(self.manifest.model_dump_json(include={"files", "config"}).encode()).hexdigest()[
            :12
        ]

    def scores(self, columns: np.ndarray) -> np.ndarray:
        return run_columns(self.session, "scores", columns)[:, 0]

    def columns(self, factors: Mapping[str, np.ndarray]) -> np.ndarray:
        return np.column_stack([factors[each.name] for each in self.inputs])

    @cached_property
    def _wording(self) -> InferenceSession:
        return self._open(WORDING_GRAPH)

    def wording(self, columns: Mapping[str, list[str]]) -> Pending:
        """What the n-grams alone say of each text."""
        return read_by(self._wording, columns, *self.manifest.data["window"])

    def importance(self, columns: np.ndarray, measure: Callable[[np.ndarray], float]) -> list[dict[str, Any]]:
        """How far a measure of the scores falls when each factor is shuffled among the rows, largest first."""
        random, whole, falls = np.random.default_rng(0), measure(self.scores(columns)), []
        for at, each in enumerate(self.inputs):
            shuffled, results = columns.copy(), []
            for _ in range(SHUFFLES):
                shuffled[:, at] = random.permutation(columns[:, at])
                results.append(measure(self.scores(shuffled)))
            falls.append({"factor": each.name, "importance": whole - float(np.mean(results))})
        return sorted(falls, key=lambda entry: -entry["importance"])

    def _report(self, metrics: dict[str, Any], on_scores: str, measure: str) -> str:
        scores, factors = score_tables(metrics)
        on_factors = f"How far {measure} falls when a factor is shuffled among the rows."
        parts = [section("Scores", on_scores, scores), section("Factors", on_factors, factors)]
        return page(f"Evaluation of {self.name}", parts)


def read_by(session: InferenceSession, columns: Mapping[str, list[str]], head: int, tail: int) -> Pending:
    """The last column of what a graph of code points gives for each row."""
    texts = {each.name: codepoints.clip(columns[each.name], head, tail) for each in session.get_inputs()}
    batches = list(codepoints.batches(texts))
    results = in_parallel(lambda rows: session.run(None, codepoints.feed(texts, rows))[0][:, -1], batches)

    def result() -> np.ndarray:
        scores = np.empty(len(texts["body"]))
        for rows, values in zip(batches, results, strict=True):
            scores[rows] = values
        return scores

    return result
