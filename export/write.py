"""A network's weights and graphs as a checkpoint's files."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx
from onnx.external_data_helper import set_external_data
from safetensors.torch import load_file, save
from torch import Tensor

from newszoo.export.shrink import LARGE, shrink_tables
from newszoo.export.verify import SAME_ANSWERS, Verifier
from newszoo.manifest import GRAPH, WEIGHTS, Manifest
from newszoo.network import Network
from newszoo.registry import Task

log = logging.getLogger(__name__)


def save_weights(network: Network, folder: Path) -> None:
    """Large tables are stored in 16 bits. Graphs are built from what is stored, so both agree."""
    save_tensors(network.state_dict(), folder, network.may_shrink)


def save_tensors(tensors: Mapping[str, Tensor], folder: Path, halved: bool) -> None:
    large = {name for name, x in tensors.items() if halved and x.is_floating_point() and x.numel() >= LARGE}
    stored = {name: (x.half() if name in large else x).cpu().contiguous() for name, x in tensors.items()}
    (folder / WEIGHTS).write_bytes(save(stored))


def load_network(folder: Path, manifest: Manifest) -> Network:
    tensors = {
        name: each.float() if each.is_floating_point() else each for name, each in load_file(folder / WEIGHTS).items()
    }
    return Task(manifest.task).network.restore(manifest, tensors)


def verified_graphs(
    network: Network, records: Sequence[Mapping[str, Any]], shrink: bool = True
) -> tuple[dict[str, bytes], dict[str, Any]]:
    """Each graph's bytes by file name, and how closely `model.onnx` follows torch on these records."""
    graphs = _described_graphs(network)
    verifier = Verifier(network, records)
    report = {"rows": len(records), "largest_error": verifier.largest_error(graphs[GRAPH]), "shrunk": False}
    if shrink and network.may_shrink:
        small = shrink_tables(graphs[GRAPH])
        report["same_answers_shrunk"] = same = verifier.same_answers(small)
        if same >= SAME_ANSWERS:
            graphs = {name: small if name == GRAPH else shrink_tables(graph) for name, graph in graphs.items()}
            report["shrunk"] = True
        else:
            log.warning("8-bit weights would change %.1f%% of answers, so they stay in full", 100 * (1 - same))
    return _as_files(graphs), report


def graphs_of(network: Network, shrunk: bool) -> dict[str, bytes]:
    """The same files for a network that has been verified before."""
    return _as_files({name: shrink_tables(x) if shrunk else x for name, x in _described_graphs(network).items()})


def _described_graphs(network: Network) -> dict[str, onnx.ModelProto]:
    graphs = network.graphs()
    onnx.helper.set_model_props(graphs[GRAPH], network.metadata())
    return graphs


def _as_files(graphs: dict[str, onnx.ModelProto]) -> dict[str, bytes]:
    main = graphs.pop(GRAPH).SerializeToString()
    return {GRAPH: main} | {name: _borrowing(graph, main) for name, graph in graphs.items()}


def _borrowing(model: onnx.ModelProto, main: bytes) -> bytes:
    """A further graph that reads its large tables out of `model.onnx`, so that they are stored once."""
    for tensor in model.graph.initializer:
        data = tensor.raw_data
        if len(data) >= LARGE and (offset := main.find(data)) >= 0:
            set_external_data(tensor, GRAPH, offset, len(data))
            tensor.ClearField("raw_data")
    return model.SerializeToString()
