"""Store large lookup tables in 8 bits, with a scale for each row.

Rows are turned back into floats after they are looked up, so an answer never depends on its batch.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnx.external_data_helper import uses_external_data

LARGE = 1 << 14


def shrink_tables(model: onnx.ModelProto) -> onnx.ModelProto:
    """A copy in which each large float matrix that is only ever gathered from is int8."""
    small = onnx.ModelProto()
    small.CopyFrom(model)
    graphs = list(_graphs(small.graph))
    for tensor in list(small.graph.initializer):
        if tensor.data_type != TensorProto.FLOAT or len(tensor.dims) != 2 or np.prod(tensor.dims) < LARGE:
            continue
        users = [node for graph in graphs for node in graph.node if tensor.name in node.input]
        if all(node.op_type == "Gather" and not any(each.i for each in node.attribute) for node in users):
            table = numpy_helper.to_array(tensor)
            largest = np.abs(table).max(axis=1).astype(np.float16)
            steps = np.rint(table * (127 / np.maximum(largest.astype(np.float32), 1e-12))[:, None])
            tensor.CopyFrom(numpy_helper.from_array(steps.clip(-127, 127).astype(np.int8), tensor.name))
            small.graph.initializer.append(numpy_helper.from_array(largest, f"{tensor.name}_largest"))
            for graph in graphs:
                for at in reversed([at for at, node in enumerate(graph.node) if tensor.name in node.input]):
                    _widen_after_lookup(graph, at)
    return small


def stored_arrays(path: Path) -> dict[str, np.ndarray]:
    """A graph's constants by name, with its 8-bit tables as floats again."""
    stored = onnx.load(path, load_external_data=False).graph.initializer
    arrays = {each.name: numpy_helper.to_array(each) for each in stored if not uses_external_data(each)}
    for name in [name for name in arrays if f"{name}_largest" in arrays]:
        arrays[name] = arrays[name] * (arrays.pop(f"{name}_largest").astype(np.float32)[:, None] / 127)
    return arrays


def _graphs(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from _graphs(attribute.g)


def _widen_after_lookup(graph: onnx.GraphProto, at: int) -> None:
    """Turn the int8 rows that node number `at` gathers back into floats."""
    gather = graph.node[at]
    (table, rows), result = gather.input, gather.output[0]
    steps: list[onnx.NodeProto] = []

    def add(kind: str, *inputs: str, **attributes: object) -> str:
        name = f"{result}_{len(steps)}"
        steps.append(helper.make_node(kind, inputs, [name], **attributes))  # type: ignore[arg-type]
        return name

    def axis(number: int) -> str:
        return add("Constant", value_ints=[number])

    gather.output[0] = f"{result}_int8"
    floats = add("Cast", gather.output[0], to=TensorProto.FLOAT)
    largest = add("GatherElements", f"{table}_largest", add("Reshape", rows, axis(-1)))
    largest = add("Reshape", add("Cast", largest, to=TensorProto.FLOAT), add("Shape", rows), allowzero=1)
    scales = add("Mul", largest, add("Constant", value_float=1 / 127))
    users = [node for node in graph.node if result in node.input]
    if len(users) == 1 and users[0].op_type == "MatMul" and users[0].input[1] == result:
        # In a weighted sum of rows, scaling the weights is far less work than scaling the rows.
        at = list(graph.node).index(users[0]) - 1
        users[0].input[:] = [add("Mul", users[0].input[0], add("Unsqueeze", scales, axis(-2))), floats]
    else:
        steps.append(helper.make_node("Mul", [floats, add("Unsqueeze", scales, axis(-1))], [result]))
    for step in reversed(steps):
        graph.node.insert(at + 1, step)
