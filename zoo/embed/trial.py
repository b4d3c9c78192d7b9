"""Score a way of comparing articles on a table's own rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from newszoo.errors import InputError
from newszoo.keywords.rarity import Rarity
from newszoo.keywords.weights import tf_idf, unit_rows
from newszoo.metrics import label_matrix
from newszoo.ranking import ranked
from newszoo.tables import cells
from newszoo.tables.roles import joined
from newszoo.tables.rows import Chunk
from newszoo.text.numbered import Numbered, numbering
from newszoo.text.words import Segmenter

SAMPLE_ROWS, TOP = 2_000, 10


class Sample:
    """A seeded sample of the rows that have a text, in their order, however many are added."""

    def __init__(self, size: int = SAMPLE_ROWS) -> None:
        self.columns: dict[str, list[Any]] = {"title": [], "body": [], "category": []}
        self.size, self.rows = size, 0
        self._keys, self._random = np.empty(0), np.random.default_rng(0)

    def add(self, chunk: Chunk) -> None:
        chunk = chunk.with_text()
        keys = np.append(self._keys, self._random.random(len(chunk)))
        kept = np.sort(np.argsort(keys)[: self.size])
        for name, values in self.columns.items():
            values += chunk.columns[name]
            values[:] = [values[row] for row in kept.tolist()]
        self._keys, self.rows = keys[kept], self.rows + len(chunk)

    @property
    def groups(self) -> list[str]:
        return [cells.spelled(names[0]) if names else "" for names in self.columns["category"]]


def category_matrix(rows: Iterable[Sequence[cells.Name]]) -> sparse.csr_array:
    numbers = numbering()
    labels = [[numbers[cells.folded(name)] for name in names] for names in rows]
    return label_matrix(labels, max(len(numbers), 1))


@dataclass
class Trial:
    """`texts` holds the queries, then any candidates other than those. `right` is [queries, candidates].

    With categories, the metric is the share of a row's nearest other rows that have one of its own. Without,
    it is how often the first half of a text finds its second half first.
    """

    metric: str
    texts: Numbered
    right: np.ndarray

    @classmethod
    def of(cls, sample: Sample, segmenter: Segmenter) -> Self:
        texts, categories = joined(sample.columns), sample.columns["category"]
        if len(texts) < 2:
            raise InputError("There are under two rows with a text. Give a table of articles to compare.")
        labelled = [row for row, names in enumerate(categories) if names]
        if len(labelled) > 1:
            labels = category_matrix(categories[row] for row in labelled)
            words = Numbered.cut((texts[row] for row in labelled), segmenter)
            return cls(f"precision_at_{TOP}", words, (labels @ labels.T).toarray() > 0)
        halves = [text[: len(text) // 2] for text in texts] + [text[len(text) // 2 :] for text in texts]
        return cls("halves_matched", Numbered.cut(halves, segmenter), np.eye(len(texts), dtype=bool))

    def compare(self, vectors: Any) -> np.ndarray:
        """The products of the queries' rows with the candidates'."""
        products = vectors[: len(self.right)] @ vectors[-len(self.right) :].T
        return products.toarray() if sparse.issparse(products) else products

    def score(self, similarities: np.ndarray) -> float:
        count = len(self.right)
        # Ties are broken at random, as a table may be sorted by category.
        similarities = similarities + 1e-6 * np.random.default_rng(0).random((count, count), np.float32)
        among = len(self.texts) == count
        if among:
            np.fill_diagonal(similarities, -np.inf)
        return float(
            np.take_along_axis(self.right, ranked(similarities, min(TOP, count - 1) if among else 1), 1).mean()
        )

    def baseline(self, segmenter: Segmenter) -> float:
        """The score of TF-IDF cosine."""
        words, rarity = self.texts.only(segmenter.has_meaning), Rarity()
        rarity.count(words)
        return self.score(self.compare(unit_rows(tf_idf(words, rarity.idf(words)))))


def principal_axes(vectors: np.ndarray) -> np.ndarray:
    """[width, width]: the directions in which the rows vary, from the most to the least."""
    centred = vectors - vectors.mean(axis=0)
    return np.linalg.eigh(centred.T @ centred)[1][:, ::-1]


def flattened(vectors: np.ndarray) -> list[list[float]]:
    """Each row's place on the first two principal components."""
    return ((vectors - vectors.mean(axis=0)) @ principal_axes(vectors)[:, :2]).astype(float).round(3).tolist()


def correlations(scores: np.ndarray, ratings: np.ndarray) -> dict[str, float | None]:
    from scipy.stats import rankdata

    if len(scores) < 2 or not (np.ptp(scores) and np.ptp(ratings)):
        return {"pearson": None, "spearman": None}
    return {
        "pearson": float(np.corrcoef(scores, ratings)[0, 1]),
        "spearman": float(np.corrcoef(rankdata(scores), rankdata(ratings))[0, 1]),
    }
