"""Data written once to the work folder, and read back memory-mapped by every process."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from datasets import Dataset


def store(path: Path, schema: Mapping[str, pa.DataType], chunks: Iterable[Mapping[str, Any]]) -> Dataset:
    """Write chunks of columns as they come, so that memory holds one chunk at a time."""
    layout = pa.schema(schema)
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_stream(file, layout) as writer:
        for chunk in chunks:
            writer.write_batch(pa.record_batch(dict(chunk), schema=layout))
    return open_stored(path)


def open_stored(path: Path) -> Dataset:
    return Dataset.from_file(str(path))


def store_arrays(folder: Path, arrays: Mapping[str, np.ndarray], summary: Mapping[str, Any]) -> str:
    """Returns a digest of them."""
    digest = hashlib.sha256(text := json.dumps(summary).encode())
    (folder / "summary.json").write_bytes(text)
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array, allow_pickle=False)
        digest.update(array.tobytes())
    return digest.hexdigest()


def load_arrays(folder: Path) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    arrays = {path.stem: np.asarray(np.load(path, mmap_mode="r")) for path in folder.glob("*.npy")}
    return arrays, json.loads((folder / "summary.json").read_bytes())


def ragged(rows: list[np.ndarray]) -> pa.ListArray:
    return pa.ListArray.from_arrays(np.cumsum([0, *map(len, rows)], dtype=np.int32), np.concatenate(rows))


class Ragged:
    """A column of number lists as views of the mapped file: a row costs a slice, not an Arrow query."""

    def __init__(self, dataset: Dataset, name: str) -> None:
        chunks = dataset.data.column(name).chunks
        self._values = [chunk.values.to_numpy() for chunk in chunks]
        offsets = [chunk.offsets.to_numpy() for chunk in chunks]
        self._chunk = np.repeat(np.arange(len(chunks)), [len(chunk) for chunk in chunks])
        self._start = np.concatenate([each[:-1] for each in offsets])
        self.lengths = np.concatenate([np.diff(each) for each in offsets])

    def __getitem__(self, rows: np.ndarray) -> list[np.ndarray]:
        starts = self._start[rows]
        spans = zip(self._chunk[rows].tolist(), starts.tolist(), (starts + self.lengths[rows]).tolist(), strict=True)
        return [self._values[chunk][start:stop] for chunk, start, stop in spans]
