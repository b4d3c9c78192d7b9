"""Score queries against one set of articles."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from newszoo.ranking import ranked
from newszoo.similar.articles import Articles
from newszoo.tables.cells import spelled
from newszoo.text.hashes import WordTable
from newszoo.threads import cores

NEIGHBOURS = "neighbours.usearch"
# A large index scores only the articles that are among so many best by vector, or by keywords.
BY_VECTOR, BY_KEYWORDS = 256, 2_048


def write_neighbours(vectors: np.ndarray, path: Path) -> None:
    """A graph of near neighbours (HNSW)."""
    from usearch.index import Index

    graph = Index(ndim=vectors.shape[1], metric="ip", dtype="f16", expansion_add=64)
    graph.add(np.arange(len(vectors)), vectors, threads=cores())
    graph.save(str(path))


class Shelf:
    def __init__(self, articles: Articles, neighbours: Path | None = None) -> None:
        self.articles, self._graph = articles, None
        self._postings = articles.keywords.T.tocsr()
        self._columns = WordTable(articles.terms)
        if neighbours:
            from usearch.index import Index

            self._graph = Index.restore(str(neighbours), expansion_search=BY_VECTOR, enable_key_lookups=False)

    @cached_property
    def rows(self) -> dict[str, int]:
        """By id as a CSV file spells it, so that 7 and "7" are one."""
        return {spelled(own): row for row, own in enumerate(self.articles.listed["id"])}

    @cached_property
    def times(self) -> np.ndarray:
        return np.array(self.articles.listed["published"], float)

    def aligned(self, queries: Articles) -> sparse.csr_array:
        """The queries' keywords in this shelf's columns. Those that no article here has weigh 0."""
        columns = self._columns.of(queries.terms, -1).astype(np.int32)[queries.keywords.indices]
        rows = (queries.keywords.data * (columns >= 0), columns.clip(0), queries.keywords.indptr.copy())
        aligned = sparse.csr_array(rows, (len(queries), self._postings.shape[0]))
        aligned.eliminate_zeros()
        return aligned

    def best(
        self, vectors: np.ndarray, keywords: sparse.csr_array, allowed: np.ndarray | None, count: int, alpha: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rows and scores [queries, count or fewer] of the best articles. A row that is no hit scores -inf."""
        table, overlaps = self.articles.vectors, (keywords @ self._postings).toarray()
        if self._graph is not None and count <= BY_VECTOR and (allowed is None or 2 * allowed.sum() > len(allowed)):
            rows = self._shortlist(self._graph, vectors, overlaps)
        else:
            scores = (vectors * np.float32(alpha)) @ table.T
            scores += np.float32(1 - alpha) * overlaps
            rows = ranked(scores if allowed is None else np.where(allowed, scores, -np.inf), count)
        # Scored again pair by pair, since the rounding of a product of matrices depends on their sizes.
        shared = np.take_along_axis(overlaps, rows, axis=1)
        scores = alpha * np.einsum("qcw,qw->qc", table[rows], vectors).astype(float) + (1 - alpha) * shared
        is_hit = (shared > 0) | (vectors.any(axis=1, keepdims=True) & (alpha > 0))
        is_hit[:, 1:] &= rows[:, 1:] != rows[:, :-1]
        return rows, np.where(is_hit if allowed is None else is_hit & allowed[rows], scores.round(6), -np.inf)

    def _shortlist(self, graph: Any, vectors: np.ndarray, overlaps: np.ndarray) -> np.ndarray:
        """Rows in rising order, so that one found twice stands beside itself."""
        rows = np.zeros((len(vectors), BY_VECTOR + BY_KEYWORDS), np.int64)
        for own, vector, overlap in zip(rows, vectors, overlaps, strict=True):
            near, sharing = graph.search(vector, BY_VECTOR, threads=1).keys, np.flatnonzero(overlap > 0)
            found = np.r_[near.astype(np.int64), sharing[ranked(overlap[None, sharing], BY_KEYWORDS)[0]]]
            own[: len(found)] = found
        return np.sort(rows, axis=1)
