"""Arrays, sparse matrices and lists of names in one file, with no pickle."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

_PARTS = ("data", "indices", "indptr", "shape")


def save_arrays(path: Path, fields: Mapping[str, Any], compressed: bool = True) -> None:
    arrays: dict[str, Any] = {}
    for name, value in fields.items():
        if isinstance(value, sparse.csr_array):
            arrays |= {f"{name}.{part}": getattr(value, part) for part in _PARTS}
        elif isinstance(value, np.ndarray):
            arrays[name] = value
        else:
            arrays[f"{name}.json"] = np.frombuffer(json.dumps(value).encode(), np.uint8)
    (np.savez_compressed if compressed else np.savez)(path, allow_pickle=False, **arrays)


def load_fields(path: Path) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    with np.load(path, allow_pickle=False) as stored:
        for key in stored.files:
            name, _, kind = key.partition(".")
            if kind == "data":
                *parts, shape = (stored[f"{name}.{part}"] for part in _PARTS)
                fields[name] = sparse.csr_array(tuple(parts), tuple(shape))
                fields[name].check_format()
            elif kind in ("", "json"):
                fields[name] = json.loads(stored[key].tobytes()) if kind else stored[key]
    return fields
