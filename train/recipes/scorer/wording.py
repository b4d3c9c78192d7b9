"""The text itself as one factor: ridge regression on the matcher's bag of n-grams."""

import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge

from newszoo.classify.config import ClassifyConfig
from newszoo.classify.encoder import feature_encoder
from newszoo.classify.inputs import Features, text_arguments
from newszoo.classify.vocabulary import Lookups, Vocabulary
from newszoo.graph import constant, lookup, op, to_model
from newszoo.text.codepoints import clip
from newszoo.text.folding import fold_table
from newszoo.train.recipes.classify.counting import learn_vocabulary
from newszoo.train.recipes.classify.examples import Examples, store_examples

FOLDS, PAGE_ROWS = 5, 1_000
PENALTIES = (1.0, 3.0, 10.0, 30.0)


def fit_wording(
    texts: Mapping[str, list[str]], targets: np.ndarray, groups: np.ndarray, learnt: np.ndarray, reader: ClassifyConfig
) -> tuple[np.ndarray, bytes]:
    """Each row's score from a fit that never saw its group, and the graph of the mean fit.

    Only the `learnt` rows are fitted to. The vocabulary's weights know no target, or the folds would leak.
    """
    texts = {name: clip(texts[name], reader.head, reader.tail) for name in ("title", "body")}

    def pages(rows: np.ndarray) -> Iterator[dict[str, list[str]]]:
        for page in np.array_split(rows, -(-len(rows) // PAGE_ROWS)):
            yield {name: [column[row] for row in page.tolist()] for name, column in texts.items()}

    alike = ((page, sparse.csr_array(np.ones((len(page["body"]), 1)))) for page in pages(np.flatnonzero(learnt)))
    vocabulary, everything = learn_vocabulary(alike, fold_table(), reader), np.arange(len(targets))
    with tempfile.TemporaryDirectory() as folder:
        store_examples(
            path := Path(folder, "bags"), pages(everything), feature_encoder(fold_table(), vocabulary, reader)
        )
        terms, values, starts = (each.numpy() for each in Examples(path, sparse.csr_array((0, 0))).bags(everything))
    bags = sparse.csr_array(
        (values, terms, np.r_[starts, len(terms)].astype(np.int32)), (len(targets), len(vocabulary))
    )

    owners = np.unique(groups[learnt], return_inverse=True)[1]
    owners = owners if owners.max() + 1 >= FOLDS else np.arange(len(owners))
    folds = np.full(len(targets), -1)
    folds[learnt] = owners % FOLDS

    def fit(fold: int, penalty: float) -> np.ndarray:
        rows = learnt & (folds != fold)
        ridge = Ridge(penalty, solver="lsqr", tol=1e-3).fit(bags[rows], targets[rows])
        return np.append(ridge.coef_, ridge.intercept_)

    def error(penalty: float) -> float:
        weights = fit(0, penalty)
        return float(np.square(bags[folds == 0] @ weights[:-1] + weights[-1] - targets[folds == 0]).sum())

    penalty = min(PENALTIES, key=error)
    fits = np.array([fit(fold, penalty) for fold in range(FOLDS)])
    fits = np.vstack([fits, fits.mean(axis=0)]).astype(np.float32)
    return (bags @ fits[:, :-1].T + fits[:, -1])[everything, folds], _graph(vocabulary, fits[-1], reader)


def _graph(vocabulary: Vocabulary, weights: np.ndarray, reader: ClassifyConfig) -> bytes:
    texts = text_arguments()
    rows, values = Features(reader.article(texts[0], texts[1], constant(fold_table())), Lookups(vocabulary)).bag()
    score = op.ReduceSum(lookup(constant(weights[:-1]), rows) * values, [1]) + weights[-1]
    return to_model(texts, {"wording": (score, ["batch", 1])}).SerializeToString()
