"""Bring a torch module into a graph written with `newszoo.graph`."""

import logging
import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import torch
from onnx import NodeProto, helper, numpy_helper
from torch import Tensor, nn

from newszoo.graph import OPSET, Node, Value, constant

TURNED_FROM = 1 << 14


class _Unbound(nn.Module):
    """A module whose weights are inputs, so that one trace serves every member of a bag."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.call = lambda weights, inputs: torch.func.functional_call(module, weights, inputs)

    def forward(self, weights: dict[str, Tensor], inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        return self.call(weights, inputs)


def trace(
    module: nn.Module, example: Sequence[Tensor], free_axes: Sequence[Sequence[int]]
) -> Callable[[Mapping[str, Value], Sequence[Value]], list[Value]]:
    """Export `module` once. The result adds a copy of it to a graph, given `weights_of` a like module.

    `free_axes` lists, for each example input, the axes that may have any length.
    """
    weights = dict(module.state_dict())
    shapes = tuple(dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for axes in free_axes)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            _Unbound(module.eval()).eval(),
            (weights, tuple(example)),
            dynamic_shapes=(dict.fromkeys(weights), shapes),
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    graph = program.model_proto.graph
    uses = Counter(name for proto in graph.node for name in proto.input)

    def inline(parameters: Mapping[str, Value], inputs: Sequence[Value]) -> list[Value]:
        given = [*(parameters[key] for key in weights), *inputs]
        values = {entry.name: value for entry, value in zip(graph.input, given, strict=True)}
        values |= {tensor.name: constant(numpy_helper.to_array(tensor)) for tensor in graph.initializer}
        for proto in graph.node:
            sources = [values[name] if name else None for name in proto.input]
            if (
                proto.op_type == "Transpose"
                and uses[proto.input[0]] == 1
                and (turned := _transposed(sources[0], proto))
            ):
                values[proto.output[0]] = turned
                continue
            node = Node(proto.op_type, sources, list(proto.attribute), len(proto.output))
            values |= {name: Value(node, given[0].dtype, index) for index, name in enumerate(proto.output)}
        for entry in graph.output:
            values[entry.name].dtype = helper.tensor_dtype_to_np_dtype(entry.type.tensor_type.elem_type)
        return [values[entry.name] for entry in graph.output]

    return inline


def _transposed(value: Value | None, proto: NodeProto) -> Value | None:
    """Store a large weight as it is used, or the runtime would make a second copy at every load."""
    if value is None or value.node.array is None or value.node.array.size < TURNED_FROM or value.node.name:
        return None
    return constant(value.node.array.transpose(*(each.ints for each in proto.attribute)))


def weights_of(module: nn.Module, prefix: str | None = None) -> dict[str, Value]:
    """With a `prefix` they are named in the file."""
    return {
        name: constant(tensor.numpy(force=True), name=prefix and prefix + name)
        for name, tensor in module.state_dict().items()
    }
