"""Rows written once to Arrow files, and read back memory-mapped through `datasets`."""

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
