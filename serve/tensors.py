"""Records as the tensors of the Open Inference Protocol: one for each column, in JSON or in Triton's binary form."""

import io
import math
import struct
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel, NonNegativeInt

from newszoo import limits
from newszoo.errors import InputError, listing
from newszoo.predictor import Record
from newszoo.serve.refusal import Refusal
from newszoo.tables import cells
from newszoo.tables.writer import to_json

NUMBERS = {"BOOL": "?", "FP16": "<f2", "FP32": "<f4", "FP64": "<f8"}
NUMBERS |= {f"{kind}{8 * size}": f"<{kind[0].lower()}{size}" for kind in ("INT", "UINT") for size in (1, 2, 4, 8)}
# These are as the user wrote them, so they travel as text even where they look like numbers.
NAMES = {"id", "article_id", "category", "label", "series", "time", "user"}
_LENGTH = struct.Struct("<I")


class Tensor(BaseModel):
    name: str
    shape: list[NonNegativeInt]
    datatype: str
    parameters: dict[str, Any] = {}
    data: list[Any] | None = None


def to_records(tensors: Sequence[Tensor], binary: bytes) -> list[Record]:
    rest, columns = io.BytesIO(binary), dict[str, list[Any]]()
    for tensor in tensors:
        name = f"The input {listing([tensor.name])}"
        if tensor.datatype != "BYTES" and tensor.datatype not in NUMBERS:
            raise InputError(f"{name} has the datatype {listing([tensor.datatype])}. Use BYTES, or a kind of number.")
        if tensor.name in columns or math.prod(tensor.shape[1:3]) != 1 or len(tensor.shape) > 2:
            raise InputError(f"{name} is no column. Give each once, with the shape [rows] or [rows, 1].")
        if (rows := math.prod(tensor.shape)) > limits.REQUEST_RECORDS:
            raise Refusal(413, f"{rows:,} rows are over the limit of {limits.REQUEST_RECORDS:,} a request. Send fewer.")
        try:
            columns[tensor.name] = _values(tensor, rest, rows)
        except (ValueError, TypeError, OverflowError, struct.error) as error:
            raise InputError(f"{name} cannot be read as {tensor.datatype} {tensor.shape}: {error}.") from None
    if len(set(map(len, columns.values()))) != 1:
        raise InputError("Give at least one input, and all with the same number of rows.")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _values(tensor: Tensor, binary: io.BytesIO, rows: int) -> list[Any]:
    if tensor.data is not None:
        values = [each[0] if isinstance(each, list) and len(each) == 1 else each for each in tensor.data]
    else:
        if len(content := binary.read(size := tensor.parameters.get("binary_data_size", 0))) != size:
            raise ValueError("its bytes are cut off")
        kind = NUMBERS.get(tensor.datatype)
        values = np.frombuffer(content, kind).tolist() if kind else list(_texts(content, rows))
    if len(values) != rows:
        raise ValueError("it has another number of values")
    return values


def _texts(content: bytes, rows: int) -> Iterator[str]:
    end = 0
    for _ in range(rows):
        start = end + _LENGTH.size
        end = start + _LENGTH.unpack_from(content, end)[0]
        yield content[start:end].decode()
    if end != len(content):
        raise ValueError("its lengths do not add up to its size")


def described(name: str, values: Sequence[Any]) -> dict[str, Any]:
    """The tensor that would hold a field, going by some of its values."""
    known = [value for value in values if value is not None]
    kinds, shape = set(map(type, known)), [-1]
    if kinds == {list} and all(each and isinstance(each[0], float) for each in known):
        datatype, shape = "FP32", [-1, len(known[0])]
    elif name in NAMES or not kinds or not kinds <= {bool, int, float}:
        datatype = "BYTES"
    else:
        datatype = "BOOL" if kinds == {bool} else "INT64" if kinds == {int} else "FP64"
    return {"name": name, "datatype": datatype, "shape": shape}


def to_tensor(kind: dict[str, Any], values: Sequence[Any], as_bytes: bool) -> tuple[dict[str, Any], bytes]:
    """A null is an empty text, a NaN, or a vector of zeros. A list or an object is its JSON."""
    head, width = kind | {"shape": [len(values), *kind["shape"][1:]]}, kind["shape"][1:]
    if kind["datatype"] == "BYTES":
        flat: list[Any] = [to_json(x) if isinstance(x, list | dict) else cells.spelled(x) for x in values]
    else:
        flat = [number for each in values for number in each or [0.0] * width[0]] if width else list(values)
    if not as_bytes:
        return head | {"data": flat}, b""
    if kind["datatype"] == "BYTES":
        texts = (each.encode(errors="backslashreplace") for each in flat)
        content = b"".join(_LENGTH.pack(len(text)) + text for text in texts)
    else:
        content = np.array(flat, NUMBERS[kind["datatype"]]).tobytes()
    return head | {"parameters": {"binary_data_size": len(content)}}, content
