"""From a network to ONNX: write, shrink, verify."""

import json
import os
import shutil
from pathlib import Path

import newszoo
from newszoo.errors import InputError, require
from newszoo.manifest import GRAPH, REFERENCE, WEIGHTS
from newszoo.tables.writer import replacing


def to_onnx(model: str | os.PathLike[str], out: str | os.PathLike[str], *, shrink: bool = True) -> Path:
    """Write a checkpoint's whole model as one ONNX file.

    By default this is the graph that was verified in training and that `predict` runs. With `shrink=False` it
    is built again with full-precision weights, which needs the `train` extra.
    """
    predictor, out = newszoo.load(model), Path(out).expanduser()
    predictor.replay()
    folder = predictor.checkpoint.folder
    if out.suffix.lower() != ".onnx":
        raise InputError(f"{out}: the name of an ONNX file ends in .onnx.")
    with replacing(out) as partial:
        if shrink:
            shutil.copyfile(folder / GRAPH, partial)
            return out
        require("train", "A full-precision export")
        if WEIGHTS not in predictor.manifest.files:
            raise InputError(f"{folder} has no {WEIGHTS} to build from. Export it shrunk.")
        from newszoo.export.write import load_network, verified_graphs

        records = json.loads((folder / REFERENCE).read_bytes())["inputs"]
        graphs, _ = verified_graphs(load_network(folder, predictor.manifest), records, shrink=False)
        partial.write_bytes(graphs[GRAPH])
    return out
