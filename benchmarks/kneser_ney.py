"""An interpolated, modified Kneser-Ney trigram model over word ids: the NNLM's peer."""

import numpy as np


class _Order:
    """The discounted counts of one order. An n-gram is a number: its context times the vocabulary, plus its word."""

    def __init__(self, grams: np.ndarray, size: int) -> None:
        self.size = size
        self.grams, counts = np.unique(grams, return_counts=True)
        n = np.bincount(counts, minlength=5)[1:5].clip(1)
        discounts = np.arange(1, 4) - np.arange(2, 5) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:3]
        taken = discounts.clip(0.1, [1, 2, 3])[counts.clip(max=3) - 1]
        self.contexts, context = np.unique(self.grams // size, return_inverse=True)
        totals = np.bincount(context, counts)
        self.kept, self.spare = (counts - taken) / totals[context], np.bincount(context, taken) / totals

    def interpolate(self, grams: np.ndarray, lower: np.ndarray | float) -> np.ndarray:
        own = _find(self.grams, self.kept, grams, 0)
        return own + _find(self.contexts, self.spare, grams // self.size, 1) * lower


def _find(keys: np.ndarray, values: np.ndarray, wanted: np.ndarray, missing: float) -> np.ndarray:
    at = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[at] == wanted, values[at], missing)


class KneserNey:
    """Trigrams are rows of three ids. Words are below `words`, which itself stands for the start of a text."""

    def __init__(self, trigrams: np.ndarray, words: int) -> None:
        self.words, self.size = words, words + 1
        self.third = _Order(self._numbers(trigrams), self.size)
        # Lower orders count the distinct words that came before.
        self.second = _Order(self.third.grams % self.size**2, self.size)
        self.first = _Order(self.second.grams % self.size, self.size)

    def _numbers(self, trigrams: np.ndarray) -> np.ndarray:
        return trigrams.astype(np.int64) @ self.size ** np.arange(2, -1, -1)

    def probabilities(self, trigrams: np.ndarray) -> np.ndarray:
        grams = self._numbers(trigrams)
        unigram = self.first.interpolate(grams % self.size, 1 / self.words)
        return self.third.interpolate(grams, self.second.interpolate(grams % self.size**2, unigram))
