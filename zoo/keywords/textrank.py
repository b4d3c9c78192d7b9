"""TextRank over words and over sentences. The graphs of many articles are ranked at once, as one with many parts."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from newszoo.keywords.weights import row_of_entries, with_values
from newszoo.text.numbered import Numbered

DAMPING, ROUNDS = 0.85, 20
# Two words are linked when they stand within a window of this many in one sentence.
WINDOW = 5


def _rank(linked: Callable[[np.ndarray], np.ndarray], nodes: int) -> np.ndarray:
    """PageRank, where `linked` multiplies by the symmetric matrix of link weights."""
    ranks = np.ones(nodes)
    degrees = linked(ranks)
    shares = np.where(degrees > 1e-5, DAMPING / degrees.clip(1e-5), 0)
    for _ in range(ROUNDS):
        ranks = 1 - DAMPING + linked(ranks * shares)
    return ranks


def rank_words(sentences: Numbered, articles: np.ndarray, chosen: np.ndarray, counts: sparse.csr_array) -> np.ndarray:
    """A rank for each entry of `counts`, which holds the `chosen` words by article. `articles` is each sentence's."""
    places = np.flatnonzero(chosen)
    rows, width = sentences.rows[places], counts.shape[1]
    cells = row_of_entries(counts) * width + counts.indices
    nodes = np.argsort(cells)[np.unique(articles[rows] * width + sentences.ids[places], return_inverse=True)[1]]
    pairs = []
    for gap in range(1, WINDOW):
        near = (places[gap:] - places[:-gap] < WINDOW) & (rows[gap:] == rows[:-gap]) & (nodes[gap:] != nodes[:-gap])
        pairs.append(np.array([nodes[gap:][near], nodes[:-gap][near]]))
    ends = np.hstack(pairs)
    links = sparse.coo_array((np.ones(2 * ends.shape[1]), np.hstack([ends, ends[::-1]])), (len(cells), len(cells)))
    return _rank(lambda ranks: (links @ ranks).reshape(-1), len(cells))


def rank_sentences(vectors: sparse.csr_array, articles: np.ndarray) -> np.ndarray:
    """Ranks by the cosines of unit rows within each article. No cosine is formed, so the time stays linear."""
    cells = articles[row_of_entries(vectors)] * vectors.shape[1] + vectors.indices
    distinct, columns = np.unique(cells, return_inverse=True)
    apart = sparse.csr_array((vectors.data.astype(float), columns, vectors.indptr), (len(articles), len(distinct)))
    own, transposed = with_values(apart, apart.data**2) @ np.ones(len(distinct)), apart.T
    return _rank(lambda ranks: apart @ (transposed @ ranks) - own * ranks, len(articles))
