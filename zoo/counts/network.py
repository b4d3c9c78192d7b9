"""The fuzzy-BP network, from raw columns to counts."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from newszoo.counts.bag import Bag
from newszoo.counts.config import CountConfig
from newszoo.counts.rules import strengths
from newszoo.graph import argument, to_model
from newszoo.manifest import GRAPH, Manifest
from newszoo.network import Feed, Network
from newszoo.registry import Task
from newszoo.tracing import trace, weights_of

LARGEST_LOG = 42.0


class Fixed(nn.Module):
    """A step whose tensors are worked out from the data, and not trained."""

    def __init__(self, **tensors: Tensor) -> None:
        super().__init__()
        for name, tensor in tensors.items():
            self.register_buffer(name, tensor)


class Fuzzifier(Fixed):
    """Joins the rules' strengths to the features, if there are `centres`."""

    centres: Tensor
    precisions: Tensor

    def forward(self, features: Tensor) -> Tensor:
        if not hasattr(self, "centres"):
            return features
        fired = strengths(features, self.centres, self.precisions)
        return torch.cat([features, 2 * (fired - 1 / fired.shape[1])], 1)


class Counter(Fixed):
    """From the bag's outputs to log1p counts and counts, each [batch, 3 × steps] of low, value and high.

    `scale` [steps] undoes the targets' scaling, and `stretch` [steps] calibrates the range.
    """

    scale: Tensor
    stretch: Tensor
    whole: Tensor

    def forward(self, outputs: Tensor, level: Tensor) -> tuple[Tensor, Tensor]:
        low, value, high = (outputs[:, at::3] * self.scale + level for at in range(3))
        low, high = value - self.stretch * (value - low).clamp(0), value + self.stretch * (high - value).clamp(0)
        logs = torch.stack([low, value, high], 2).flatten(1).clamp(0.0, LARGEST_LOG)
        counts = logs.exp() - 1
        return logs, torch.where(self.whole, counts.round(), counts)


class CountNetwork(Network):
    """The task's `features` step gives scaled features, and the log1p level that the outputs are added to.

    Rule strengths join the features as inputs, and through the direct weights each rule adds a consequent of its
    own. The loss is on quantiles of log1p counts. The paper gives none of this; it only names a fuzzy algorithm.
    """

    features_type: ClassVar[type[Fixed]]
    # Counts are rounded, and can be too large for a fixed tolerance.
    verified_output = "logs"
    may_shrink = False

    def __init__(
        self,
        config: CountConfig,
        data: Mapping[str, Any],
        features: Fixed,
        fuzzifier: Fuzzifier,
        bag: Bag,
        counter: Counter,
    ) -> None:
        super().__init__()
        self.config, self.data = config, data
        self.features, self.fuzzifier, self.bag, self.counter = features, fuzzifier, bag, counter

    @classmethod
    def restore(cls, manifest: Manifest, tensors: Mapping[str, Tensor]) -> Self:
        def of(part: str) -> dict[str, Tensor]:
            return {name.partition(".")[2]: each for name, each in tensors.items() if name.startswith(f"{part}.")}

        config, counter = Task(manifest.task).config(**manifest.config), Counter(**of("counter"))
        assert isinstance(config, CountConfig)
        bag = Bag(tensors["bag.hidden_weight"].shape[1], len(counter.scale), config)
        bag.load_state_dict(of("bag"))
        return cls(
            config, manifest.data, cls.features_type(**of("features")), Fuzzifier(**of("fuzzifier")), bag, counter
        )

    def forward(self, columns: Tensor) -> tuple[Tensor, Tensor]:
        features, level = self.features(columns)
        return self.counter(self.outputs(self.fuzzifier(features)), level)

    def outputs(self, inputs: Tensor) -> Tensor:
        """Of RBF networks a first pair answers, and the whole bag only where their next values disagree."""
        if self.config.units != "rbf" or self.config.members <= 2:
            return self.bag.mean(inputs)
        one, other = self.bag.mean(inputs, slice(1)), self.bag.mean(inputs, slice(1, 2))
        rows = ((one[:, 1] - other[:, 1]).abs() * self.counter.scale[0] > self.config.ask_all_above).nonzero()[:, 0]
        return ((one + other) / 2).index_put((rows,), self.bag.mean(inputs[rows]))

    @abstractmethod
    def example(self) -> np.ndarray:
        """One ordinary row of `columns`."""

    def graphs(self) -> dict[str, onnx.ModelProto]:
        example = torch.from_numpy(np.tile(self.example(), (3, 1)))
        columns = argument("columns", np.float32, ["batch", example.shape[1]])
        logs, counts = trace(self, [example], [(0,)])(weights_of(self), [columns])
        shape: list[str | int] = ["batch", 3 * len(self.counter.scale)]
        return {GRAPH: to_model([columns], {"counts": (counts, shape), "logs": (logs, shape)})}

    @torch.no_grad()
    def answer(self, feed: Feed) -> np.ndarray:
        return self(torch.from_numpy(feed["columns"]))[0].numpy()

    def awkward_feeds(self) -> Iterable[list[Feed]]:
        usual = self.example()
        for row in (usual, usual * np.nan, usual * 0, usual * 0 + 1e12):
            yield [{"columns": np.array([row, *[usual] * others], np.float32)} for others in (0, 40)]
