"""What every task's network offers to the checkpoint and the exporter."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import onnx
import torch
from pydantic import BaseModel
from torch import Tensor, nn

from newszoo.manifest import Manifest

Feed = dict[str, np.ndarray]


def as_tensor(fields: BaseModel) -> Tensor:
    """Its JSON as bytes, so that a state dict can hold what is no array."""
    return torch.frombuffer(bytearray(fields.model_dump_json().encode()), dtype=torch.uint8)


class Network(nn.Module, ABC):
    """A trained model in torch. Its state dict and its manifest hold all that it knows."""

    # Whether large tables may be stored in 16 bits, and in 8 in the graph.
    may_shrink = True
    # The output that `answer` gives, unless it is the first.
    verified_output: str | None = None

    @classmethod
    @abstractmethod
    def restore(cls, manifest: Manifest, tensors: Mapping[str, Tensor]) -> Self: ...

    @abstractmethod
    def graphs(self) -> dict[str, onnx.ModelProto]:
        """ONNX graphs with full-precision weights, by file name. One of them is `model.onnx`."""

    @abstractmethod
    def metadata(self) -> dict[str, str]:
        """What another app needs to use `model.onnx`, `input_kind` among it."""

    @abstractmethod
    def answer(self, feed: Feed) -> np.ndarray:
        """What `model.onnx` should put out for these inputs, worked out in torch."""

    @abstractmethod
    def feeds(self, records: Sequence[Mapping[str, Any]]) -> Iterable[Feed]:
        """Records as batches of graph inputs."""

    @abstractmethod
    def awkward_feeds(self) -> Iterable[list[Feed]]:
        """Groups of inputs at the edges (empty, long, padded). Each group's first rows must score alike."""

    def agree(self, answers: np.ndarray, expected: np.ndarray) -> np.ndarray:
        """For each row, whether a shrunk graph's output means the same as the network's."""
        return answers.argmax(axis=1) == expected.argmax(axis=1)
