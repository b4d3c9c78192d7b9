"""Choose and weigh the vocabulary, from how its n-grams spread over the categories."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy import sparse

from newszoo.classify.config import ClassifyConfig
from newszoo.classify.encoder import Encoder
from newszoo.classify.inputs import Article
from newszoo.classify.vocabulary import Vocabulary
from newszoo.graph import Value, join
from newszoo.text.folding import HASH_BITS

# As far as the hashes have bits for it, so that an unknown n-gram is seldom mistaken for a known one.
BUCKETS_A_TERM = 16
# A term's spread over the categories is smoothed with this many average articles.
PRIOR_ARTICLES = 3
CONTRAST_POWER = 0.4
COMMON_FROM = 2
# A wider table keeps fewer terms.
TABLE_NUMBERS = 20_000_000


def _hashes(article: Article) -> dict[str, Value]:
    words = [article.title_grams, article.body_grams]
    return {"words": join(words), "all": join([*words, *article.span_grams.values()])}


def learn_vocabulary(
    pages: Iterable[tuple[Mapping[str, Sequence[str]], sparse.csr_array]],
    folds: np.ndarray,
    config: ClassifyConfig,
    whole_hashes: bool = False,
) -> Vocabulary:
    """Pages are texts with their labels [rows, categories]."""
    encoder = Encoder(folds, config, _hashes)
    in_text = np.zeros(1 << HASH_BITS, bool)
    parts: list[sparse.csr_array] = []
    articles = 0
    for texts, labels in pages:
        order, lengths, distinct = [], [], []
        for rows, tensors in encoder.batched(texts):
            in_text[tensors["words"]] = True
            hashes = np.sort(tensors["all"], axis=1)
            is_new = np.diff(hashes, axis=1, prepend=np.int32(0)) > 0
            order.append(rows)
            lengths.append(is_new.sum(axis=1))
            distinct.append(hashes[is_new])
        columns, starts = np.concatenate(distinct), np.cumsum(np.concatenate([[0], *lengths]), dtype=np.int32)
        held = sparse.csr_array(
            (np.ones(len(columns), np.float32), columns, starts), shape=(len(starts) - 1, len(in_text))
        )
        parts.append(sparse.csr_array(labels[np.concatenate(order)].T) @ held)
        articles += labels.nnz
        # Merging parts of like size keeps the work near linear in the data.
        while len(parts) > 1 and parts[-2].nnz <= 2 * parts[-1].nnz:
            parts[-2:] = [parts[-2] + parts[-1]]
    counts = sparse.coo_array(sum(parts[1:], parts[0]))
    return _choose(counts.row, counts.col, counts.data, in_text, articles, config, whole_hashes)


def _choose(
    categories: np.ndarray,
    hashes: np.ndarray,
    counts: np.ndarray,
    in_text: np.ndarray,
    articles: int,
    config: ClassifyConfig,
    whole_hashes: bool,
) -> Vocabulary:
    """The first three arrays say how many articles of which category hold which n-gram."""
    distinct, terms = np.unique(hashes, return_inverse=True)
    frequency, in_text = np.bincount(terms, counts), in_text[distinct]
    weights = term_weights(categories, terms, counts, articles)

    most = most_terms(config, categories.max() + 1)
    # Terms seen once help a small corpus. A large one has too many, and an arbitrary few would only slow it.
    if len(frequency) > 1.25 * most:
        most = max(most // 4, min(most, int(np.count_nonzero(frequency > 1))))
    best = np.argsort(-(frequency + 0.5 * in_text), kind="stable")[:most]
    common = in_text[best] & (frequency[best] >= COMMON_FROM)
    return arranged(distinct[best], weights[best], common, HASH_BITS if whole_hashes else bits_for(len(best)), config)[
        0
    ]


def term_weights(categories: np.ndarray, terms: np.ndarray, counts: np.ndarray, articles: int) -> np.ndarray:
    """Each term's rarity times its contrast, which is the divergence of its categories from those of all terms."""
    frequency = np.bincount(terms, counts)
    shares = (np.bincount(categories, counts) / counts.sum())[categories]
    smoothed = (counts + PRIOR_ARTICLES * shares) / (frequency[terms] + PRIOR_ARTICLES)
    absent = PRIOR_ARTICLES / (frequency + PRIOR_ARTICLES)
    where_present = np.bincount(terms, smoothed * np.log(smoothed / shares))
    contrast = where_present + (1 - np.bincount(terms, shares)) * absent * np.log(absent)
    return (np.log((1 + articles) / (1 + frequency)) + 1) * (contrast.clip(0) + 0.01) ** CONTRAST_POWER


def most_terms(config: ClassifyConfig, categories: int) -> int:
    return min(config.max_terms, TABLE_NUMBERS // min(config.ngram_width, categories))


def bits_for(terms: int) -> int:
    return min(HASH_BITS, max(16, (terms * BUCKETS_A_TERM).bit_length()))


def arranged(
    hashes: np.ndarray, weights: np.ndarray, common: np.ndarray, bits: int, config: ClassifyConfig
) -> tuple[Vocabulary, np.ndarray]:
    """A vocabulary of terms that come from the commonest down, and which of them is in each row from 1."""
    # Of two terms in one bucket the commoner stays. Bucket 0 is padding.
    buckets, firsts = np.unique(hashes & ((1 << bits) - 1), return_index=True)
    kept = np.sort(firsts[buckets > 0])
    common = common[kept] & (common[kept].cumsum() <= config.esim_terms)
    kept = np.concatenate([kept[common], kept[~common]])
    steps = np.rint(255 * weights[kept] / weights[kept].max()).clip(1).astype(np.uint8)
    buckets = (hashes[kept] & ((1 << bits) - 1)).astype(np.int32)
    padded = (np.pad(each, (1, 0)) for each in (buckets, steps))
    return Vocabulary(np.array([bits]), np.array([common.sum() + 1]), *padded), kept
