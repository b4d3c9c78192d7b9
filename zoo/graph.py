"""Write ONNX graphs as Python expressions.

Steps that torch cannot export well (text handling, table lookups) are written once, in ONNX operators.
Training runs them through ONNX Runtime too, so both sides see the same features.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np
import onnx
from numpy.typing import DTypeLike
from onnx import helper, numpy_helper

OPSET = 18
IR_VERSION = 8
END = 2**62

Shape = Sequence[str | int] | None
_serials = count()


@dataclass(eq=False)
class Node:
    """An operator, a constant (`array`) or a graph input (`declared`)."""

    kind: str
    inputs: Sequence["Value | None"] = ()
    attributes: Sequence[onnx.AttributeProto] = ()
    outputs: int = 1
    array: np.ndarray | None = None
    declared: onnx.ValueInfoProto | None = None
    branches: Mapping[str, "Value"] = field(default_factory=dict)
    # A constant's name in the file, by which it can be read back.
    name: str | None = None
    serial: int = field(default_factory=lambda: next(_serials))


def _binary(kind: str, result: DTypeLike | None = None) -> Callable[["Value", Any], "Value"]:
    def apply(self: "Value", other: Any) -> "Value":
        other = other if isinstance(other, Value) else constant(other, self.dtype)
        return Value(Node(kind, (self, other)), np.dtype(result or self.dtype))

    return apply


@dataclass(eq=False)
class Value:
    """A tensor in a graph. Operators broadcast as NumPy's do; a Python number takes the tensor's type."""

    node: Node
    dtype: np.dtype
    index: int = 0

    __add__, __sub__, __mul__ = _binary("Add"), _binary("Sub"), _binary("Mul")
    __truediv__ = __floordiv__ = _binary("Div")
    __lt__, __le__ = _binary("Less", bool), _binary("LessOrEqual", bool)
    __gt__, __ge__ = _binary("Greater", bool), _binary("GreaterOrEqual", bool)
    __and__, __or__, equals = _binary("And"), _binary("Or"), _binary("Equal", bool)
    at_least, at_most, masked = _binary("Max"), _binary("Min"), _binary("BitwiseAnd")

    def __invert__(self) -> "Value":
        return op.Not(self)

    def to(self, dtype: DTypeLike) -> "Value":
        return op.Cast(self, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), dtype=dtype)

    def size(self, axis: int) -> "Value":
        """The length of one axis, as a tensor of shape [1]."""
        return op.Shape(self, start=axis, end=axis + 1, dtype=np.int64)

    def columns(self, start: int = 0, stop: "int | Value" = END) -> "Value":
        return op.Slice(self, [start], [stop] if isinstance(stop, int) else stop, [1])

    def padded(self, left: int = 0, right: int = 0) -> "Value":
        """Add columns of zeros."""
        sides = [full(0, self.dtype, self.size(0), [n]) if n else None for n in (left, right)]
        return join([part for part in (sides[0], self, sides[1]) if part is not None])

    def pick(self, columns: "Value") -> "Value":
        """For each row, the entries at that row's `columns`."""
        return op.GatherElements(self, columns, axis=1)


class _Operators:
    """`op.Name(*inputs, **attributes)`. The result has the first input's type unless `dtype` is given."""

    def __getattr__(self, kind: str) -> Callable[..., Value]:
        def apply(*inputs: Any, dtype: DTypeLike | None = None, outputs: int = 1, **attributes: Any) -> Value:
            values = [each if isinstance(each, Value) else constant(each) for each in inputs]
            protos = [helper.make_attribute(*pair) for pair in attributes.items()]
            return Value(Node(kind, values, protos, outputs), np.dtype(dtype or values[0].dtype))

        return apply


op = _Operators()


def constant(array: Any, dtype: DTypeLike | None = None, name: str | None = None) -> Value:
    array = np.asarray(array, dtype)
    return Value(Node("Constant", array=array, name=name), array.dtype)


def argument(name: str, dtype: DTypeLike, shape: Shape) -> Value:
    return Value(Node("Input", declared=_declare(name, np.dtype(dtype), shape)), np.dtype(dtype))


def join(values: Sequence[Value], axis: int = 1) -> Value:
    return op.Concat(*values, axis=axis) if len(values) > 1 else values[0]


def full(fill: float, dtype: DTypeLike, *sizes: Value | list[int]) -> Value:
    value = numpy_helper.from_array(np.array([fill], dtype))
    return op.ConstantOfShape(op.Concat(*sizes, axis=0), value=value, dtype=dtype)


def arange(size: Value) -> Value:
    return op.Range(0, op.Squeeze(size), 1)


def lookup(table: Value, indices: Value) -> Value:
    """Index a table of scalars. GatherElements is four times as fast as Gather at this."""
    flat = op.GatherElements(table, op.Reshape(indices, [-1]))
    return op.Reshape(flat, op.Shape(indices, dtype=np.int64), allowzero=1)


def gather_in_slots(slots: Value, values: Value, reduction: str) -> Value:
    """Reduce each row's values by slot. The result is no wider than it must be: one column for empty texts."""
    width = op.ReduceMax(op.Reshape(slots, [-1]), [0]).to(np.int64) + 1
    return op.ScatterElements(full(0, values.dtype, slots.size(0), width), slots, values, axis=1, reduction=reduction)


def top(values: Value, k: int | Value) -> Value:
    """The columns of each row's k largest values, best first."""
    return Value(op.TopK(values, [k] if isinstance(k, int) else k, outputs=2).node, np.dtype(np.int64), 1)


def when(condition: Value, then: Value, otherwise: Value) -> Value:
    """Choose a whole tensor. Work that only one branch needs is skipped when it is not taken."""
    branches = {"then_branch": op.Identity(then), "else_branch": op.Identity(otherwise)}
    return Value(Node("If", (condition,), branches=branches), then.dtype)


def _declare(name: str, dtype: np.dtype, shape: Shape) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(dtype), shape)


def _ancestors(values: Iterable[Value], into_branches: bool) -> list[Node]:
    found: set[Node] = set()
    waiting = [value.node for value in values]
    while waiting:
        if (node := waiting.pop()) not in found:
            found.add(node)
            parents = [*node.inputs, *(node.branches.values() if into_branches else ())]
            waiting += [parent.node for parent in parents if parent is not None]
    return sorted(found, key=lambda node: node.serial)


def to_model(inputs: Sequence[Value], outputs: Mapping[str, tuple[Value, Shape]]) -> onnx.ModelProto:
    """The graph that computes `outputs`, each a value with its shape. Unused work is left out."""
    results = [value for value, _ in outputs.values()]
    nodes = _ancestors(results, into_branches=True)
    numbers = {node: number for number, node in enumerate(nodes)}

    def name(value: Value | None) -> str:
        if value is None:
            return ""
        declared = value.node.declared
        return declared.name if declared else value.node.name or f"v{numbers[value.node]}_{value.index}"

    def write(values: list[Value], outside: set[Node]) -> list[onnx.NodeProto]:
        own = [node for node in _ancestors(values, into_branches=False) if node not in outside]
        written = []
        for node in own:
            made = [name(Value(node, np.dtype(bool), index)) for index in range(node.outputs)]
            written.append(helper.make_node(node.kind, map(name, node.inputs), made))  # type: ignore[arg-type]
            written[-1].attribute.extend(node.attributes)
            for key, value in node.branches.items():
                body = write([value], outside | set(own))
                branch = helper.make_graph(body, key, [], [_declare(name(value), value.dtype, None)])
                written[-1].attribute.append(helper.make_attribute(key, branch))
        return written

    leaves = {node for node in nodes if node.array is not None or node.declared}
    renames = [helper.make_node("Identity", [name(value)], [key]) for key, (value, _) in outputs.items()]
    graph = helper.make_graph(
        write(results, leaves) + renames,
        "newszoo",
        [value.node.declared for value in inputs if value.node.declared],
        [_declare(key, value.dtype, shape) for key, (value, shape) in outputs.items()],
        [numpy_helper.from_array(n.array, name(Value(n, n.array.dtype))) for n in nodes if n.array is not None],
    )
    return helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION, producer_name="newszoo"
    )
