"""The words that the SO-PMI presets know, and texts as their numbers."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from pydantic import BaseModel
from scipy import sparse

from newszoo.sentiment.negation import Negations
from newszoo.text.hashes import WordTable
from newszoo.text.numbered import Numbered
from newszoo.text.words import Engine, Segmenter

VOCABULARY = "vocabulary.json"
BATCH_ROWS = 32


class WordList(BaseModel):
    """`words[n]` has the number 2n + 2, and one more where it is negated. Stop words are not among them.

    `seeds` are each label's own words, and `variants` the characters that are read as others.
    """

    segmenter: Engine
    dictionary: list[str]
    variants: dict[str, str]
    negations: list[str]
    seeds: list[list[str]] = []
    words: list[str] = []

    @cached_property
    def cutter(self) -> Negations:
        return Negations(Segmenter(self.segmenter, self.dictionary, variants=self.variants), self.negations)

    @cached_property
    def rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words, 1)}

    @cached_property
    def _table(self) -> WordTable:
        return WordTable(self.words)

    @property
    def size(self) -> int:
        return 2 * len(self.words) + 2

    def numbered(self, words: Numbered, negated: np.ndarray) -> Numbered:
        """With the numbers as `ids`, and unknown words left out."""
        rows = self._table.of(words.terms, -1)[words.ids] + 1
        return Numbered([], 2 * rows + negated, words.starts).where(rows > 0)

    def read(self, texts: Sequence[str]) -> Numbered:
        return self.numbered(*self.cutter.cut(texts))

    def counts(self, texts: Numbered) -> sparse.csr_array:
        """[texts, size]."""
        ones = np.ones(len(texts.ids), np.float32)
        return sparse.csr_array((ones, (texts.rows, texts.ids)), (len(texts), self.size))

    def seed_table(self) -> np.ndarray:
        """[size, labels]: what each word says for each label. A negated seed speaks for the other labels."""
        plain = np.zeros((len(self.words) + 1, len(self.seeds)), np.float32)
        for label, seeds in enumerate(self.seeds):
            plain[[self.rows[word] for word in seeds], label] = 1
        negated = (plain.sum(axis=1, keepdims=True) - plain) / (len(self.seeds) - 1)
        return np.stack([plain, negated], axis=1).reshape(self.size, -1)


def batches(texts: Numbered) -> Iterator[tuple[np.ndarray, dict[str, np.ndarray]]]:
    """Row numbers and their `word_ids` [batch, length], padded with 0, in groups of like length."""
    lengths, ids = np.diff(texts.starts), np.append(texts.ids, 0).astype(np.int32)
    order = np.argsort(lengths, kind="stable")
    for start in range(0, len(order), BATCH_ROWS):
        rows = order[start : start + BATCH_ROWS]
        places = np.arange(max(lengths[rows[-1]], 1))
        yield rows, {"word_ids": ids[np.where(places < lengths[rows, None], texts.starts[rows, None] + places, -1)]}
