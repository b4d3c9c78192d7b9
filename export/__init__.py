"""From a network to ONNX: write, shrink, verify."""

import json
import os
import shutil
from pathlib import Path

import newszoo
from newszoo.checkpoint import Checkpoint
from newszoo.errors import InputError, require
from newszoo.manifest import GRAPH, REFERENCE, TOKENIZER, WEIGHTS
from newszoo.tables.writer import replacing


def to_onnx(model: str | os.PathLike[str], out: str | os.PathLike[str], *, shrink: bool = True) -> Path:
    """Write a checkpoint's whole model as one ONNX file.

    By default this is the graph that was verified in training and that `predict` runs. With `shrink=False` it
    is built again with full-precision weights, which needs the `train` extra. An encoder's tokenizer is written
    beside `desk.onnx` as `desk.tokenizer.json`.
    """
    predictor, out = newszoo.load(model), Path(out).expanduser()
    predictor.replay()
    folder = predictor.checkpoint.folder
    if out.suffix.lower() != ".onnx":
        raise InputError(f"{out}: the name of an ONNX file ends in .onnx.")
    with replacing(out) as partial:
        if shrink:
            shutil.copyfile(folder / GRAPH, partial)
        else:
            partial.write_bytes(_unshrunk(predictor.checkpoint))
    if TOKENIZER in predictor.manifest.files:
        with replacing(out.with_suffix(f".{TOKENIZER}")) as partial:
            shutil.copyfile(folder / TOKENIZER, partial)
    return out


def _unshrunk(checkpoint: Checkpoint) -> bytes:
    if WEIGHTS not in checkpoint.manifest.files:
        raise InputError(f"{checkpoint.name} has no {WEIGHTS} to build from. Export it shrunk.")
    require("train", "A full-precision export")
    from newszoo.export.write import load_network, verified_graphs

    records = json.loads(checkpoint.path(REFERENCE).read_bytes())["inputs"]
    return verified_graphs(load_network(checkpoint.folder, checkpoint.manifest), records, shrink=False)[0][GRAPH]
