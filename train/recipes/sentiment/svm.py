"""Fit both halves of the hybrid to labelled texts."""

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from newszoo.sentiment.config import SentimentConfig
from newszoo.sentiment.hybrid import orientation, weighted
from newszoo.sentiment.vocabulary import WordList
from newszoo.train.recipes.classify.counting import term_weights
from newszoo.train.recipes.sentiment.pmi import negates, pmi_table

# A kernel machine's time grows with the square of its rows.
MOST_SVM_ROWS = 20_000
FOLDS = 5


def fit_hybrid(
    words: WordList, counts: sparse.csr_array, truth: np.ndarray, config: SentimentConfig
) -> dict[str, np.ndarray]:
    """`truth` is [texts, labels] of 0 and 1."""
    order = np.random.default_rng(config.seed).permutation(len(truth))
    return _fit_pmi(words, counts[order], truth[order]) | _fit_svm(counts[order], truth[order], config)


def _fit_pmi(words: WordList, counts: sparse.csr_array, truth: np.ndarray) -> dict[str, np.ndarray]:
    """The map to logits is fitted on sums to which no text's own label has added."""
    seeds, count, folds = words.seed_table(), truth.shape[1], np.arange(len(truth)) % FOLDS
    sums, negations = np.zeros(truth.shape), negates(words)
    for fold in range(FOLDS):
        table = pmi_table(counts[folds != fold], truth[folds != fold], seeds)
        sums[folds == fold] = orientation(counts[folds == fold], table)
    odd = counts @ negations % 2 == 1
    # A made-up text for each label keeps every label known, and carries the map where odd texts are few.
    inputs, labels = np.vstack([sums[odd], np.eye(count)]), np.r_[truth[odd].argmax(axis=1), :count]
    fitted = LogisticRegression(max_iter=500).fit(inputs, labels)
    signs = np.array([-0.5, 0.5]) if count == 2 else 1
    table = pmi_table(counts, truth, seeds)
    return {
        "pmi": table,
        "pmi_map": fitted.coef_.T * signs,
        "pmi_bias": fitted.intercept_ * signs,
        "negates": negations,
    }


def _fit_svm(counts: sparse.csr_array, truth: np.ndarray, config: SentimentConfig) -> dict[str, np.ndarray]:
    """One label against the rest, with the support vectors shared."""
    held = sparse.coo_array(sparse.csr_array(truth.T) @ (counts > 0))
    seen, terms = np.unique(held.col, return_inverse=True)
    weights = np.zeros(counts.shape[1])
    weights[seen] = term_weights(held.row, terms, held.data, len(truth))
    # Every label's first rows are kept, however rare it is.
    places = (truth.cumsum(axis=0) * truth).sum(axis=1)
    rows = np.flatnonzero((counts.sum(axis=1) > 0) & ((np.arange(len(truth)) < MOST_SVM_ROWS) | (places <= 50)))
    vectors, truth = weighted(counts[rows], weights), truth[rows]
    vectors.indices, vectors.indptr = vectors.indices.astype(np.int32), vectors.indptr.astype(np.int32)
    duals, bias = np.zeros(truth.shape), np.where(truth.any(axis=0), 1.0, -1.0)
    for label in np.flatnonzero(np.ptp(truth, axis=0))[truth.shape[1] == 2 :]:
        svm = SVC(C=config.svm_cost, gamma=config.svm_gamma, cache_size=500).fit(vectors, truth[:, label])
        duals[svm.support_, label], bias[label] = svm.dual_coef_.toarray()[0], svm.intercept_[0]
        if truth.shape[1] == 2:
            duals[:, 0], bias[0] = -duals[:, 1], -bias[1]
    support = np.flatnonzero(duals.any(axis=1))
    parts = {f"support_{name}": getattr(vectors[support], name) for name in ("data", "indices", "indptr")}
    return parts | {
        "weights": weights,
        "gamma": np.array([config.svm_gamma]),
        "duals": duals[support],
        "svm_bias": bias,
    }
