"""Run a scorer's graphs, and find which factors it leans on."""

import hashlib
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from onnxruntime import InferenceSession

from newszoo.checkpoint import Checkpoint
from newszoo.predictor import Predictor
from newszoo.spread.inputs import Input
from newszoo.text import codepoints

WORDING_GRAPH = "wording.onnx"
BATCH_ROWS, SHUFFLES = 512, 3


class ScorerPredictor(Predictor):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        self.inputs = [Input(**each) for each in self.manifest.data["inputs"]]
        # The factors have a part in every answer, and they rest on the other files.
        self.version = hashlib.sha256(self.manifest.model_dump_json(include={"files", "config"}).encode()).hexdigest()[
            :12
        ]

    def scores(self, columns: np.ndarray) -> np.ndarray:
        columns = np.ascontiguousarray(columns, np.float32)
        batches = (columns[start : start + BATCH_ROWS] for start in range(0, len(columns), BATCH_ROWS))
        return np.concatenate([self.session.run(["scores"], {"columns": x})[0][:, 0] for x in batches]).astype(float)

    def columns(self, factors: Mapping[str, np.ndarray]) -> np.ndarray:
        return np.column_stack([factors[each.name] for each in self.inputs])

    @cached_property
    def _wording(self) -> InferenceSession:
        return self._open(WORDING_GRAPH)

    def wording(self, columns: Mapping[str, list[str]]) -> np.ndarray:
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


def read_by(session: InferenceSession, columns: Mapping[str, list[str]], head: int, tail: int) -> np.ndarray:
    """The last column of what a graph of code points gives for each row."""
    texts = {each.name: codepoints.clip(columns[each.name], head, tail) for each in session.get_inputs()}
    scores = np.empty(len(texts["body"]))
    for rows in codepoints.batches(texts):
        scores[rows] = session.run(None, codepoints.feed(texts, rows))[0][:, -1]
    return scores
