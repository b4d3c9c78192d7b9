"""The n-grams that a model knows, and their weights."""

from dataclasses import dataclass

import numpy as np

from newszoo.graph import Value, arange, constant, full, lookup, op
from newszoo.text.tokens import HASH_MASK


@dataclass
class Vocabulary:
    """Row r, from 1, is the n-gram whose hash ends in the `bits` of `buckets[r]`. Row 0 is every other.

    `weights` (uint8) tell how rare a term is and how well it parts the categories. The rows below `common` are
    seen often enough to be a topic or to have an ESIM vector. Frequent terms come first, and so stay in cache.
    """

    bits: np.ndarray
    common: np.ndarray
    buckets: np.ndarray
    weights: np.ndarray

    def __len__(self) -> int:
        return len(self.buckets)


class Lookups:
    """A vocabulary as graph steps."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._size, self.common = 1 << vocabulary.bits.item(), vocabulary.common.item()
        # The file holds only the buckets in use. The runtime spreads them out once, as it folds constants.
        stored = {name: constant(array, name=f"vocabulary_{name}") for name, array in vars(vocabulary).items()}
        entries = arange(constant([len(vocabulary)])).to(np.int32) * 256 + stored["weights"].to(np.int32)
        slots = constant([self._size], name="vocabulary_slots")
        self._entries = op.ScatterElements(full(0, np.int32, slots), stored["buckets"], entries)
        self._weights = stored["weights"]
        self._common = constant(self.common, np.int32, "vocabulary_common")

    def find(self, hashes: Value) -> tuple[Value, Value]:
        """Rows and weights. They share an entry, as a lookup's cost is mostly in waiting for memory."""
        entries = lookup(self._entries, hashes.masked(self._size - 1) if self._size <= HASH_MASK else hashes)
        return entries // 256, entries.masked(255).to(np.float32)

    def weights(self, rows: Value) -> Value:
        return lookup(self._weights, rows).to(np.float32)

    def only_common(self, rows: Value) -> Value:
        return rows * (rows < self._common).to(np.int32)
