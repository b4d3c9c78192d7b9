"""The clusters as a graph, for other apps."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import onnx
from torch import Tensor

from newszoo.cluster.attributes import Clusters, Slots
from newszoo.cluster.config import ClusterConfig
from newszoo.cluster.kmodes import Measure
from newszoo.graph import argument, constant, op, to_model
from newszoo.manifest import GRAPH, Manifest
from newszoo.network import Feed, Network, as_tensor
from newszoo.tables.columns import schema_of
from newszoo.tables.reader import read_table


class ClusterNetwork(Network):
    """Fuzzy k-modes has no weights but its modes. It departs from the method only in the vote: see `kmodes.settle`."""

    may_shrink = False

    def __init__(self, config: ClusterConfig, clusters: Clusters) -> None:
        super().__init__()
        self.clusters, self.measure, slots = (
            clusters,
            Measure(config.fuzziness, config.base),
            Slots(clusters.attributes),
        )
        # A code is a level's place among its own attribute's, from 1.
        self.offsets = np.array([min(own.values()) - 1 for own in slots.numbers])
        self.slots, self.modes = slots, (np.array(clusters.modes) - self.offsets).astype(np.float32)

    @classmethod
    def restore(cls, manifest: Manifest, tensors: Mapping[str, Tensor]) -> Self:
        return cls(
            ClusterConfig(**manifest.config), Clusters.model_validate_json(tensors["clusters"].numpy().tobytes())
        )

    def state_dict(self) -> dict[str, Tensor]:  # type: ignore[override]
        return {"clusters": as_tensor(self.clusters)}

    def metadata(self) -> dict[str, str]:
        attributes = [each.model_dump() for each in self.clusters.attributes]
        return {"input_kind": "columns", "columns": json.dumps(attributes)}

    def graphs(self) -> dict[str, onnx.ModelProto]:
        (count, attributes), measure = self.modes.shape, self.measure
        codes = argument("columns", np.float32, ["batch", attributes])
        differing = op.ReduceSum(
            (~op.Unsqueeze(codes, [1]).equals(constant(self.modes))).to(np.float64), [2], keepdims=0
        )
        distances = op.Log(differing * ((measure.base - 1) / attributes) + 1).at_least(1e-300)
        memberships = op.Softmax(op.Log(distances) * (-1 / (measure.fuzziness - 1)), axis=1).to(np.float32)
        novel = op.ReduceMin(differing, [1], keepdims=0) > self.clusters.novel_above * attributes + 1e-6
        return {GRAPH: to_model([codes], {"memberships": (memberships, ["batch", count]), "novel": (novel, ["batch"])})}

    def answer(self, feed: Feed) -> np.ndarray:
        return self.measure.memberships((feed["columns"] != self.modes[:, None]).mean(axis=2)).T

    def feeds(self, records: Sequence[Mapping[str, Any]]) -> Iterable[Feed]:
        attributes = self.clusters.attributes
        for chunk in read_table(records, schema_of([each.column for each in attributes])):
            codes = self.slots.of([each.read(chunk) for each in attributes]) - self.offsets
            yield {"columns": codes.clip(0).astype(np.float32)}

    def awkward_feeds(self) -> Iterable[list[Feed]]:
        for row in (self.modes[-1], self.modes[0] * 0):
            yield [{"columns": row[None]}, {"columns": np.vstack([row, self.modes])}]
