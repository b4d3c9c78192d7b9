"""Hold a graph to the torch network that it came from."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx

from newszoo.network import Network
from newszoo.runtime import open_session

TOLERANCE = 1e-4
SAME_ANSWERS = 0.995


class ExportError(RuntimeError):
    """A graph does not compute what its network does."""


class Verifier:
    """Compares on real records, and on empty, long and padded inputs that no trace has seen."""

    def __init__(self, network: Network, records: Sequence[Mapping[str, Any]]) -> None:
        self._output = [network.verified_output] if network.verified_output else None
        self._feeds, self._agree = list(network.feeds(records)), network.agree
        self._expected = np.concatenate([network.answer(feed) for feed in self._feeds])
        self._awkward = [(group, network.answer(group[0])[0]) for group in network.awkward_feeds()]

    def _run(self, model: onnx.ModelProto) -> tuple[np.ndarray, list[np.ndarray]]:
        content = model.SerializeToString()
        onnx.checker.check_model(content)
        session = open_session(content)
        groups = [np.array([session.run(self._output, feed)[0][0] for feed in group]) for group, _ in self._awkward]
        if not all(np.ptp(answers, axis=0).max() <= TOLERANCE for answers in groups):
            raise ExportError("The ONNX graph's answer depends on its batch or padding.")
        return np.concatenate([session.run(self._output, feed)[0] for feed in self._feeds]), groups

    def largest_error(self, model: onnx.ModelProto) -> float:
        """Raises ExportError if the graph is off.

        A model with a threshold inside it jumps there, and rounding can put one real row on the other side.
        """
        answers, groups = self._run(model)
        gaps = np.abs(answers - self._expected).max(axis=1)
        awkward = np.abs([(got - want)[0] for got, (_, want) in zip(groups, self._awkward, strict=True)]).max()
        largest = float(np.max([awkward, *gaps]))
        if not (awkward <= TOLERANCE and np.isfinite(largest) and np.sum(gaps > TOLERANCE) <= 1):
            raise ExportError(f"The ONNX graph differs from the network by {largest:.2g}, over {TOLERANCE}.")
        return largest

    def same_answers(self, model: onnx.ModelProto) -> float:
        """The share of records for which the graph's answer means the same."""
        return float(np.mean(self._agree(self._run(model)[0], self._expected)))
