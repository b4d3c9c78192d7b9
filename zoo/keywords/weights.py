"""TF-IDF, and the heaviest entries of sparse rows."""

from copy import copy

import numpy as np
from scipy import sparse

from newszoo.ranking import falling_within, found_among, ranges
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
    """The constructor's checks would take ten times as long as a small sum."""
    changed = copy(rows)
    changed.data = values
    return changed


def row_of_entries(rows: sparse.csr_array) -> np.ndarray:
    return np.arange(rows.shape[0]).repeat(rows.indptr[1:] - rows.indptr[:-1])


def unit_rows(rows: sparse.csr_array) -> sparse.csr_array:
    owners = row_of_entries(rows)
    return with_values(rows, (rows.data / np.sqrt(np.bincount(owners, rows.data**2))[owners]).astype(np.float32))


def heaviest(rows: sparse.csr_array, most: int) -> sparse.csr_array:
    """Each row's `most` largest entries, largest first. Ties keep their order."""
    firsts = rows.indptr[:-1]
    lengths = np.minimum(rows.indptr[1:] - firsts, min(most, len(rows.data)))
    kept, best = falling_within(rows.indptr, rows.data)[ranges(firsts, firsts + lengths)[1]], copy(rows)
    best.data, best.indices, best.indptr = rows.data[kept], rows.indices[kept], np.zeros_like(rows.indptr)
    lengths.cumsum(out=best.indptr[1:])
    best.has_sorted_indices = best.has_canonical_format = False
    return best


def shared_entries(
    one: sparse.csr_array, own_rows: np.ndarray, other: sparse.csr_array, other_rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For pairs of a row of `one`, which is the smaller, and a row of `other`: each column that both have.

    Returns its pair, in rising order, the column, and the product of the two values.
    """
    order = np.argsort(keys := row_of_entries(one) << 32 | one.indices)
    pairs, at = ranges(other.indptr[other_rows], other.indptr[other_rows + 1])
    found, places = found_among(keys[order], (own_rows << 32)[pairs] | other.indices[at])
    return pairs[found], other.indices[at[found]], one.data[order[places]] * other.data[at[found]]
