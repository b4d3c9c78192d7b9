"""The articles' features, computed once and read back by row."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import torch
from scipy import sparse
from torch import Tensor

from newszoo.classify.encoder import Encoder
from newszoo.classify.ngram import Bags
from newszoo.train.prepared import Ragged, open_stored, ragged, store

COLUMNS = {"rows": pa.int32(), "values": pa.float32(), "sequence": pa.int32(), "words": pa.int32()}


def store_examples(path: Path, pages: Iterable[Mapping[str, Sequence[str]]], encoder: Encoder) -> None:
    store(path, {name: pa.list_(kind) for name, kind in COLUMNS.items()}, (_encode(page, encoder) for page in pages))


def _encode(texts: Mapping[str, Sequence[str]], encoder: Encoder) -> dict[str, pa.ListArray]:
    columns = {name: [np.empty(0, kind.to_pandas_dtype())] * len(texts["title"]) for name, kind in COLUMNS.items()}
    for rows, tensors in encoder.batched(texts):
        terms, values, ends = _merge_repeats(tensors["rows"], tensors["values"])
        for at, row in enumerate(rows.tolist()):
            columns["rows"][row], columns["values"][row] = (
                terms[ends[at] : ends[at + 1]],
                values[ends[at] : ends[at + 1]],
            )
            if "sequence" in tensors:
                sequence = tensors["sequence"][at]
                columns["sequence"][row] = sequence[sequence[:, 2] > 0].ravel()
                columns["words"][row] = tensors["words"][at, : tensors["count"][at, 0]].ravel()
    return {name: ragged(arrays) for name, arrays in columns.items()}


def _merge_repeats(rows: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """Each text's distinct known rows and their summed values, end to end, and where the texts part."""
    # Sorting a row and its value as one number is several times as fast as an argsort.
    pairs = np.stack([values.view(np.int32), rows], axis=2).view(np.int64)[..., 0]
    pairs.sort(axis=1)
    known = pairs >> 32 > 0
    is_new = np.diff(pairs >> 32, axis=1, prepend=0) > 0
    halves = pairs[known].view(np.int32).reshape(-1, 2)
    firsts = np.flatnonzero(is_new[known])
    sums = np.add.reduceat(halves[:, 0].view(np.float32), firsts)
    return halves[firsts, 1], sums, [0, *is_new.sum(axis=1).cumsum().tolist()]


class Examples:
    """`targets` is [rows, categories]."""

    def __init__(self, path: Path, targets: sparse.csr_array) -> None:
        dataset = open_stored(path)
        self.targets = targets
        self._rows, self._values, self.sequences, self.words = (Ragged(dataset, name) for name in COLUMNS)

    def truth(self, rows: np.ndarray) -> np.ndarray:
        return self.targets[rows].toarray()

    def weights(self, rows: np.ndarray, balance: float) -> np.ndarray:
        """For every row, what its rarest category counts for; 1 on average over `rows`."""
        sizes = self.targets[rows].sum(axis=0).clip(1)
        by_category = np.minimum((sizes.mean() / sizes) ** balance, 10)
        weights = sparse.csr_array(self.targets * by_category).max(axis=1).toarray()
        return (weights / weights[rows].mean()).astype(np.float32)

    def bags(self, rows: np.ndarray, dropout: float = 0, random: np.random.Generator | None = None) -> Bags:
        terms, values, starts = _end_to_end(self._rows[rows], self._values[rows])
        if random and dropout:
            kept = np.flatnonzero(random.integers(256, size=len(terms), dtype=np.uint8) >= 256 * dropout)
            terms, values, starts = (terms[kept], values[kept] / np.float32(1 - dropout), np.searchsorted(kept, starts))
        return _as_bags(terms, values, starts)

    def strongest(self, rows: np.ndarray, most: int) -> Bags:
        """Bags of only each text's highest-valued n-grams."""
        terms, values = self._rows[rows], self._values[rows]
        best = [np.argsort(-each, kind="stable")[:most] for each in values]
        return _as_bags(*_end_to_end(list(map(np.take, terms, best)), list(map(np.take, values, best))))

    def mean_square_length(self, rows: np.ndarray) -> float:
        return float(np.mean([np.square(values).sum() for values in self._values[rows]]))

    def padded(self, rows: np.ndarray) -> Tensor:
        return pad([each.reshape(-1, 3) for each in self.sequences[rows]])


def _end_to_end(terms: list[np.ndarray], values: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return np.concatenate(terms), np.concatenate(values), np.cumsum([0, *map(len, terms[:-1])])


def _as_bags(terms: np.ndarray, values: np.ndarray, starts: np.ndarray) -> Bags:
    return Bags(*map(torch.from_numpy, (terms, values, starts.astype(np.int32))))


def pad(sequences: Sequence[np.ndarray]) -> Tensor:
    """Sequences [length, 3] as one tensor [batch, length, 3]. Few distinct lengths mean few kernels to compile."""
    batch = np.zeros((len(sequences), -(-max(map(len, sequences)) // 8) * 8, 3), np.int64)
    for row, sequence in zip(batch, sequences, strict=True):
        row[: len(sequence)] = sequence
    return torch.from_numpy(batch)
