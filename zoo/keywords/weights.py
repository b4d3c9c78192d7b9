"""TF-IDF, and the heaviest entries of sparse rows."""

import numpy as np
from scipy import sparse

from newszoo.text.numbered import Numbered

# Over so many words the extra weight of an opening falls to 1 / e.
LEAD_WORDS = 40


def inverse_frequency(holding: np.ndarray, articles: int) -> np.ndarray:
    """The IDF of words that `holding` of so many articles have. It is always above 0."""
    return np.log((articles + 1) / (holding.clip(1) + 0.5)).astype(np.float32)


def tf_idf(words: Numbered, idf: np.ndarray, lead: float = 0, damped: bool = True) -> sparse.csr_array:
    """The count, or if `damped` 1 + its log, times the IDF.

    News puts its point first, so a word that opens a text weighs 1 + `lead` times that.
    """
    counts, places = words.counts_and_places()
    weights = (1 + np.log(counts.data) if damped else counts.data) * idf[counts.indices]
    return with_values(
        counts, weights * (1 + lead * np.exp(-places.astype(np.float32) / LEAD_WORDS)) if lead else weights
    )


def with_values(rows: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((values, rows.indices, rows.indptr), rows.shape)


def row_of_entries(rows: sparse.csr_array) -> np.ndarray:
    return np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))


def unit_rows(rows: sparse.csr_array) -> sparse.csr_array:
    owners = row_of_entries(rows)
    return with_values(rows, (rows.data / np.sqrt(np.bincount(owners, rows.data**2))[owners]).astype(np.float32))


def heaviest(rows: sparse.csr_array, most: int) -> sparse.csr_array:
    """Each row's `most` largest entries, largest first. All must be positive; ties keep their order."""
    owners = row_of_entries(rows)
    # The bits of positive floats sort as they do, so one sort of integers orders every row.
    order = np.argsort((owners << 32) - rows.data.astype(np.float32).view(np.int32), kind="stable")
    kept = order[np.arange(len(order)) - rows.indptr[owners] < most]
    starts = np.append(0, np.minimum(np.diff(rows.indptr), min(most, len(order))).cumsum())
    return sparse.csr_array((rows.data[kept], rows.indices[kept], starts), rows.shape)
