"""SO-PMI, and the hybrid that leaves to an RBF-SVM every text with an even number of negations."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import onnx
import torch
from scipy import sparse, special
from torch import Tensor

from newszoo.graph import Value, argument, constant, full, lookup, op, to_model
from newszoo.manifest import GRAPH, Label, Manifest
from newszoo.network import Feed, Network, as_tensor
from newszoo.sentiment.vocabulary import WordList, batches
from newszoo.tables.writer import to_json

# The support vectors' entries are summed in pieces of this many.
PIECE = 8


def orientation(counts: sparse.csr_array, pmi: np.ndarray) -> np.ndarray:
    """[texts, labels]: the words' summed PMI, over the root of their number."""
    return counts @ pmi / np.sqrt(counts.sum(axis=1).clip(1))[:, None]


def weighted(counts: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
    """What the SVM reads: √tf × weight, at unit length."""
    values = sparse.csr_array(counts.sqrt() * weights)
    return sparse.csr_array(values / np.sqrt(values.power(2).sum(axis=1)).clip(1e-6)[:, None])


class Hybrid(Network):
    """`arrays` has `pmi` [words, labels], and `pmi_map` [labels, labels] and `pmi_bias`, which make logits of it.

    With an SVM it also has `negates` and `weights` [words], `gamma`, the support vectors as the `support_data`,
    `support_indices` and `support_indptr` of a sparse matrix, `duals` [vectors, labels] and `svm_bias`.
    Where there are labels, they take the place of the paper's seed words in the PMI.
    """

    may_shrink = False

    def __init__(self, labels: list[Label], words: WordList, arrays: Mapping[str, np.ndarray]) -> None:
        super().__init__()
        self.labels, self.words = labels, words
        self.arrays = {name: x.astype(np.float32 if x.dtype.kind == "f" else np.int32) for name, x in arrays.items()}
        self.register_buffer("word_list", as_tensor(words))
        for name, array in self.arrays.items():
            self.register_buffer(name, torch.from_numpy(array))

    @classmethod
    def restore(cls, manifest: Manifest, tensors: Mapping[str, Tensor]) -> Self:
        arrays = {name: tensor.numpy() for name, tensor in tensors.items()}
        return cls(manifest.labels, WordList.model_validate_json(arrays.pop("word_list").tobytes()), arrays)

    @property
    def support(self) -> sparse.csr_array:
        parts = tuple(self.arrays[f"support_{name}"] for name in ("data", "indices", "indptr"))
        return sparse.csr_array(parts, (len(self.arrays["duals"]), self.words.size))

    def margins(self, counts: sparse.csr_array) -> np.ndarray:
        own, vectors = self.arrays, weighted(counts, self.arrays["weights"])
        distances = vectors.power(2).sum(axis=1)[:, None] + 1 - 2 * (vectors @ self.support.T).toarray()
        return np.exp(-own["gamma"] * distances.astype(float)) @ own["duals"] + own["svm_bias"]

    def scores(self, counts: sparse.csr_array) -> np.ndarray:
        own = self.arrays
        logits = orientation(counts, own["pmi"]) @ own["pmi_map"] + own["pmi_bias"]
        if "duals" in own:
            logits = np.where((counts @ own["negates"] % 2 == 1)[:, None], logits, self.margins(counts))
        return special.softmax(logits, axis=1)

    def answer(self, feed: Feed) -> np.ndarray:
        ids = feed["word_ids"]
        places = (np.nonzero(ids)[0], ids[ids > 0])
        return self.scores(sparse.csr_array((np.ones(len(places[0])), places), (len(ids), self.words.size)))

    def graphs(self) -> dict[str, onnx.ModelProto]:
        own, ids = self.arrays, argument("word_ids", np.int32, ["batch", "length"])
        present = ids.at_most(1).to(np.float32)
        summed = op.ReduceSum(op.Gather(own["pmi"], ids), [1], keepdims=0)
        logits = op.MatMul(summed / op.Sqrt(op.ReduceSum(present, [1]).at_least(1)), own["pmi_map"]) + own["pmi_bias"]
        if "duals" in own:
            is_odd = op.ReduceSum(lookup(constant(own["negates"]), ids), [1]).masked(1).equals(1)
            logits = op.Where(is_odd, logits, self._margin_steps(ids, present), dtype=np.float32)
        return {GRAPH: to_model([ids], {"scores": (op.Softmax(logits, axis=1), ["batch", len(self.labels)])})}

    def _margin_steps(self, ids: Value, present: Value) -> Value:
        """ONNX has no sparse product. Each support vector gathers its own words from the texts' dense columns."""
        own, support = self.arrays, self.support
        used = np.flatnonzero(np.bincount(support.indices, minlength=support.shape[1]))
        slots = np.zeros(support.shape[1], np.int32)
        slots[used] = np.arange(1, len(used) + 1)
        counts = op.ScatterElements(
            full(0, np.float32, ids.size(0), [self.words.size]), ids, present, axis=1, reduction="add"
        )
        values = lookup(constant(own["weights"]), ids) * present
        squares = op.ReduceSum(values * values, [1])
        values = values / (op.Sqrt(counts.pick(ids).at_least(1)) * op.Sqrt(squares).at_least(1e-6))
        dense = op.ScatterElements(
            full(0, np.float32, [len(used) + 1], ids.size(0)),
            op.Transpose(lookup(constant(slots), ids)),
            op.Transpose(values),
            reduction="add",
        )
        lengths = np.diff(support.indptr)
        ends = np.append(0, np.cumsum(-(-lengths // PIECE)))
        places = np.arange(support.nnz) + np.repeat(PIECE * (ends[:-1] + 1) - support.indptr[:-1], lengths)
        columns, entries = (np.zeros((ends[-1] + 1, PIECE), kind) for kind in (np.int32, np.float32))
        columns.flat[places], entries.flat[places] = slots[support.indices], support.data
        pieces = op.Squeeze(op.MatMul(entries[:, None], op.Gather(dense, columns)), [1])
        running = op.Gather(op.CumSum(pieces.to(np.float64), 0), ends)
        products = op.Transpose(op.Slice(running, [1], [len(ends)], [0]) - op.Slice(running, [0], [-1], [0]))
        distances = (squares > 0).to(np.float64) + 1 - products * 2
        # The duals are large and nearly cancel.
        margins = op.MatMul(op.Exp(distances * -own["gamma"].item()), own["duals"].astype(np.float64))
        return margins.to(np.float32) + own["svm_bias"]

    def metadata(self) -> dict[str, str]:
        return {"input_kind": "word_ids", "labels": to_json([label.name for label in self.labels])}

    def feeds(self, records: Sequence[Mapping[str, Any]]) -> Iterable[Feed]:
        return (feed for _, feed in batches(self.words.read([record["text"] for record in records])))

    def awkward_feeds(self) -> Iterable[list[Feed]]:
        every = np.arange(2, min(self.words.size, 600), dtype=np.int32)
        for row in (every[:1] * 0, every[:1], every[::-1], np.tile(every[:3], 50)):
            beside = np.vstack([np.pad(row, (0, 700 - len(row))), np.resize(every, 700)])
            yield [{"word_ids": row[None]}, {"word_ids": beside}]
