"""Scaled factors, then bagged networks of two hidden layers."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from newszoo.graph import argument, op, to_model
from newszoo.manifest import GRAPH, Manifest
from newszoo.network import Feed, Network
from newszoo.registry import Task
from newszoo.scorer.config import ScorerConfig
from newszoo.spread.network import Scaling
from newszoo.tracing import trace, weights_of


class DeepBag(nn.Module):
    """Features [batch, features] to each member's output [members, batch]. A linear path runs beside the layers."""

    def __init__(self, features: int, config: ScorerConfig) -> None:
        super().__init__()
        members, units, self.dropout = config.members, config.units, nn.Dropout(config.dropout)
        self.first = nn.Parameter(torch.randn(members, features, units) / features**0.5)
        self.second = nn.Parameter(torch.randn(members, units, units) / units**0.5)
        self.biases = nn.Parameter(torch.zeros(2, members, 1, units))
        self.output = nn.Parameter(torch.zeros(members, units, 1))
        self.direct = nn.Parameter(torch.zeros(members, features, 1))
        self.offset = nn.Parameter(torch.zeros(members, 1, 1))

    def forward(self, features: Tensor) -> Tensor:
        hidden = self.dropout((features @ self.first + self.biases[0]).relu())
        hidden = self.dropout((hidden @ self.second + self.biases[1]).relu())
        return (hidden @ self.output + features @ self.direct + self.offset)[..., 0]


class ScorerNetwork(Network):
    """`columns` [batch, inputs] to `logits` and `scores` [batch, 1]: a chance, or with `data["grades"]` a grade."""

    may_shrink = False

    def __init__(self, data: Mapping[str, Any], scaling: Scaling, bag: DeepBag) -> None:
        super().__init__()
        self.data, self.scaling, self.bag = data, scaling, bag

    @classmethod
    def restore(cls, manifest: Manifest, tensors: Mapping[str, Tensor]) -> "ScorerNetwork":
        if "weights" in manifest.data:
            return WeightedSum(manifest.data)
        config = Task(manifest.task).config(**manifest.config)
        assert isinstance(config, ScorerConfig)
        scaling = Scaling(**{name[8:]: each for name, each in tensors.items() if name.startswith("scaling.")})
        network = cls(manifest.data, scaling, DeepBag(tensors["bag.first"].shape[1], config))
        network.load_state_dict(tensors)
        return network.eval()

    def forward(self, columns: Tensor) -> tuple[Tensor]:
        return (self.bag(self.scaling(columns)[0]).mean(0)[:, None],)

    def graphs(self) -> dict[str, onnx.ModelProto]:
        width = len(self.data["inputs"])
        columns = argument("columns", np.float32, ["batch", width])
        (logits,) = trace(self, [torch.ones(5, width)], [(0,)])(weights_of(self), [columns])
        scores = logits if "weights" in self.data else op.Sigmoid(logits)
        if grades := self.data.get("grades"):
            scores = op.Sigmoid(logits) * (grades[-1] - grades[0]) + grades[0]
        return {GRAPH: to_model([columns], {"logits": (logits, ["batch", 1]), "scores": (scores, ["batch", 1])})}

    def metadata(self) -> dict[str, str]:
        return {"input_kind": "columns", "columns": json.dumps(self.data["inputs"])}

    @torch.no_grad()
    def answer(self, feed: Feed) -> np.ndarray:
        return self(torch.from_numpy(feed["columns"]))[0].numpy()

    def feeds(self, records: Sequence[Mapping[str, Any]]) -> Iterable[Feed]:
        """Factors come from outside the graph, so a record that has no `columns` stands for a made-up row."""
        made_up = np.random.default_rng(0).lognormal(size=(len(records), len(self.data["inputs"]))).round()
        rows = [record.get("columns", row) for record, row in zip(records, made_up, strict=True)]
        return [{"columns": np.array(rows, np.float32)}]

    def awkward_feeds(self) -> Iterable[list[Feed]]:
        usual = np.ones(len(self.data["inputs"]))
        for row in (usual, usual * np.nan, usual * 0, usual * 1e12):
            yield [{"columns": np.array([row, *[usual] * others], np.float32)} for others in (0, 40)]


class WeightedSum(ScorerNetwork):
    """By `data["weights"]`, with any `offset`. A missing value counts as 0, and the sum itself is the score."""

    def __init__(self, data: Mapping[str, Any]) -> None:
        nn.Module.__init__(self)
        self.data, self.sum = data, nn.Linear(len(data["weights"]), 1)
        self.sum.load_state_dict(
            {"weight": torch.tensor([data["weights"]]), "bias": torch.tensor([data.get("offset", 0)])}
        )

    def forward(self, columns: Tensor) -> tuple[Tensor]:
        return (self.sum(torch.where(columns.isnan(), 0, columns)),)

    def awkward_feeds(self) -> Iterable[list[Feed]]:
        """A sum of huge values is exact only to its own size."""
        return list(super().awkward_feeds())[:-1]
