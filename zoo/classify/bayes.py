"""The cheap baseline: Naive Bayes on each category's chi-square terms."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel
from scipy import sparse

from newszoo.classify.terms import TermTable
from newszoo.metrics import label_matrix
from newszoo.text.words import Engine, Segmenter

BASELINE = "baseline.json"
TERMS = 10_000
SMOOTHING = 0.3


class NaiveBayes(BaseModel):
    """Multinomial, with a word counted once an article. `counts` holds [term, articles] for each category."""

    segmenter: Engine
    dictionary: list[str]
    terms: list[str]
    sizes: list[int]
    counts: list[list[tuple[int, int]]]

    @classmethod
    def fit(cls, table: TermTable) -> "NaiveBayes":
        each = max(10, TERMS // len(table.sizes))
        chosen = {entry["term"] for category in range(len(table.sizes)) for entry in table.ranked(category, each)}
        columns = [number for number, term in enumerate(table.terms) if term in chosen]
        rows = table.counts[:, columns].tolil()
        return cls(
            segmenter=table.segmenter.engine,
            dictionary=table.segmenter.dictionary,
            terms=[table.terms[number] for number in columns],
            sizes=table.sizes.tolist(),
            counts=[list(zip(*pair, strict=True)) for pair in zip(rows.rows, rows.data, strict=True)],
        )


class BayesScorer:
    name = "naive_bayes"

    @classmethod
    def open(cls, path: Path) -> "BayesScorer":
        return cls(NaiveBayes.model_validate_json(path.read_bytes()))

    def __init__(self, model: NaiveBayes) -> None:
        self.segmenter = Segmenter(model.segmenter, model.dictionary)
        self._numbers = {term: number for number, term in enumerate(model.terms)}
        # log P(term | category) is a floor for the category, plus a sparse gain for the terms that it holds.
        gains = label_matrix([[term for term, _ in row] for row in model.counts], len(model.terms))
        gains.data = np.log1p(np.array([count for row in model.counts for _, count in row]) / SMOOTHING)
        self._gains = sparse.csr_array(gains.T)
        totals = np.array([sum(count for _, count in row) for row in model.counts])
        self._floors = -np.log(totals / SMOOTHING + max(1, len(model.terms)))
        self._priors = np.log(model.sizes)

    def best(self, texts: Sequence[str]) -> np.ndarray:
        """The likeliest category of each text."""
        found = [[self._numbers[term] for term in self._numbers.keys() & self.segmenter.terms(text)] for text in texts]
        held = label_matrix([sorted(row) for row in found], len(self._numbers))
        return ((held @ self._gains).toarray() + held.sum(axis=1)[:, None] * self._floors + self._priors).argmax(axis=1)
