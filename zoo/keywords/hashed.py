"""Keyword vectors whose columns are hashes of the words, so that texts from any table can be compared."""

import numpy as np
from scipy import sparse

from newszoo.keywords.weights import heaviest, inverse_frequency, tf_idf, unit_rows
from newszoo.text.numbered import Numbered

SLOTS = 1 << 20


def slots_of(words: Numbered) -> np.ndarray:
    return (words.checksums() % SLOTS).astype(np.int32) if words.terms else np.zeros(1, np.int32)


def slot_idf(words: Numbered, unseen: int = 0) -> np.ndarray:
    """[SLOTS], as if there were so many `unseen` texts more."""
    return inverse_frequency(np.bincount(slots_of(words)[words.counts().indices], minlength=SLOTS), len(words) + unseen)


def hashed_vectors(
    words: Numbered, idf: np.ndarray, most: int, emphasis: np.ndarray | float = 1, lead: float = 0
) -> sparse.csr_array:
    """Unit rows [texts, SLOTS] of each one's `most` weightiest words. `emphasis` is by term."""
    slots = slots_of(words)
    weights = tf_idf(words, idf[slots] * emphasis, lead)
    best = unit_rows(heaviest(weights, most) if np.diff(weights.indptr).max(initial=0) > most else weights)
    rows = sparse.csr_array((best.data, slots[best.indices], best.indptr), (len(words), SLOTS))
    rows.sum_duplicates()
    return rows
