"""Choose the words, and learn each one's pointwise mutual information with each label."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy import sparse

from newszoo.sentiment.negation import NEGATIONS
from newszoo.sentiment.vocabulary import WordList
from newszoo.text.folding import simplified
from newszoo.text.words import Engine

# The list for news would also drop 很, 太, 还 and 再, which carry feeling.
STOP_WORDS = {
    *"的地得了着是在和与及我你他她它,.。、",
    "a",
    "an",
    "the",
    "of",
    "to",
    "in",
    "and",
    "is",
    "was",
    "it",
    "i",
}
MOST_WORDS = 50_000
# A word's share of each label is smoothed with so many average texts. A seed starts with so many texts of its own.
PRIOR_TEXTS, SEED_TEXTS = 3, 10


def read_words(
    texts: Sequence[str],
    seeds: Iterable[Sequence[str]],
    segmenter: Engine = "rjieba",
    dictionary: Sequence[str] = (),
    negations: Sequence[str] = NEGATIONS,
) -> tuple[WordList, sparse.csr_array]:
    """The commonest words with every seed and negation, and the texts' counts of those."""
    words = WordList(segmenter=segmenter, dictionary=[*dictionary], variants=simplified(), negations=[*negations])
    cut, negated = words.cutter.cut(texts)
    words.seeds = [list(dict.fromkeys(map(words.cutter.segmenter.fold, each))) for each in seeds]
    holding = np.bincount(cut.counts().indices, minlength=len(cut.terms))
    common = (cut.terms[at] for at in np.argsort(-holding, kind="stable")[:MOST_WORDS] if holding[at])
    given = (word for each in words.seeds for word in each)
    words.words = list(
        dict.fromkeys([*(x for x in common if x not in STOP_WORDS), *sorted(words.cutter.words), *given])
    )
    return words, words.counts(words.numbered(cut, negated))


def pmi_table(counts: sparse.csr_array, labels: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """[words, labels], from each text's share in each label. A negated word counts for the others, and weighs −1."""
    held, count = (counts > 0).astype(np.float32).T, labels.shape[1]
    others = (labels.sum(axis=1, keepdims=True) - labels) / (count - 1)
    together = (held @ labels)[::2] + (held @ others)[1::2]
    usual = (together.sum(axis=0) + 1) / (together.sum() + count)
    together += SEED_TEXTS * seeds[::2] + PRIOR_TEXTS * usual
    pmi = np.log(together / together.sum(axis=1, keepdims=True) / usual)
    return np.stack([pmi, -pmi], axis=1).reshape(-1, count)


def from_seeds(words: WordList, counts: sparse.csr_array) -> tuple[Mapping[str, np.ndarray], int]:
    """The arrays of a model with no labels, and the number of texts whose seeds favour one label."""
    seeds = words.seed_table()
    hits = (counts > 0) @ seeds
    leads = hits == hits.max(axis=1, keepdims=True)
    labels = (leads * (leads.sum(axis=1, keepdims=True) == 1)).astype(np.float32)
    pmi = pmi_table(counts, labels, seeds) * ~np.repeat(negates(words)[::2] > 0, 2)[:, None]
    # A text with no known word leans, by a hair, to the commonest label.
    bias = labels.mean(axis=0) / 1000
    return {"pmi": pmi, "pmi_map": np.eye(len(bias)), "pmi_bias": bias}, int(labels.sum())


def negates(words: WordList) -> np.ndarray:
    return np.repeat([0, *(word in words.cutter.words for word in words.words)], 2)
