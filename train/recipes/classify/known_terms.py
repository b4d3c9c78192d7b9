"""N-grams that have vectors before training begins, and how the two stages start from those."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from newszoo.classify.config import ClassifyConfig
from newszoo.classify.encoder import Encoder
from newszoo.classify.inputs import WORD_PATTERNS, Article
from newszoo.classify.ngram import Bags
from newszoo.classify.vocabulary import Vocabulary
from newszoo.embed.trial import principal_axes
from newszoo.graph import Value
from newszoo.text.folding import HASH_BITS, fold_table
from newszoo.text.stop_words import STOP_WORDS
from newszoo.text.tokens import ngrams
from newszoo.train.recipes.classify.counting import BUCKETS_A_TERM, arranged, bits_for, most_terms

MOST_WORDS, WIDEST = 200_000, 128
PENALTIES = np.logspace(-4, 1, 16)


@dataclass
class KnownTerms:
    """Terms from the commonest down, by the last `bits` of their hashes, with their vectors in `table`."""

    bits: int
    hashes: np.ndarray
    weights: np.ndarray
    common: np.ndarray
    table: np.ndarray

    @classmethod
    def of_words(cls, words: list[str], vectors: np.ndarray, config: ClassifyConfig) -> Self:
        """A character, a pair of them or a spaced word gets the mean vector of the words that hold it.

        Words come from the commonest down, and count by Zipf's law.
        """
        words, vectors = words[:MOST_WORDS], _unit(vectors[:MOST_WORDS].astype(np.float32))
        vectors = _unit((vectors - vectors.mean(axis=0)) @ principal_axes(vectors)[:, :WIDEST])
        counts = np.array([word not in STOP_WORDS for word in words]) / (np.arange(len(words)) + 100)
        owners, hashes, shares = [], [], []
        for rows, found in Encoder(fold_table(), config, _grams).batched({"title": words, "body": [""] * len(words)}):
            for size in (1, 2):
                held = found["count"] - size + 1
                at, places = np.nonzero((np.arange(found[str(size)].shape[1]) < held) & (counts[rows, None] > 0))
                owners.append(rows[at])
                hashes.append(found[str(size)][at, places])
                shares.append(counts[rows[at]] / held[at, 0])
        distinct, terms = np.unique(np.concatenate(hashes), return_inverse=True)
        holding = sparse.csr_array(
            (np.concatenate(shares), (terms, np.concatenate(owners))), (len(distinct), len(words)), np.float32
        )
        totals = holding.sum(axis=1)
        order, table = np.argsort(-totals, kind="stable"), holding @ vectors / totals[:, None]
        return cls(HASH_BITS, distinct[order], np.log1p(0.1 / totals[order]), np.ones(len(order), bool), table[order])

    def joined_to(self, own: Vocabulary, config: ClassifyConfig, categories: int) -> tuple[Vocabulary, np.ndarray]:
        """Add these terms to a corpus's own, which have whole hashes. Returns too each row's term here, or -1."""
        hashes, weights = own.buckets[1:], own.weights[1:].astype(float)
        order = np.argsort(self.hashes)
        short = hashes & ((1 << self.bits) - 1)
        at = order[np.searchsorted(self.hashes, short, sorter=order).clip(max=len(order) - 1)]
        shared = self.hashes[at] == short
        theirs = self.weights * (np.median(weights[shared] / self.weights[at[shared]]) if shared.any() else 1)
        weights[shared] = np.sqrt(weights[shared] * theirs[at[shared]])

        # Their buckets are too few for a far larger corpus, which has little need of the terms that it lacks.
        has_room = self.bits == HASH_BITS or len(hashes) * BUCKETS_A_TERM <= 2 << self.bits
        room = max(0, most_terms(config, categories) - len(hashes)) * has_room
        added = np.setdiff1d(np.arange(len(order)), at[shared])[:room]
        bits = min(bits_for(len(hashes) + len(added)), self.bits if has_room else HASH_BITS)
        common = np.r_[(np.arange(1, len(own)) < own.common) | (shared & self.common[at]), self.common[added]]
        vocabulary, kept = arranged(
            np.r_[hashes, self.hashes[added]], np.r_[weights, theirs[added]], common, bits, config
        )
        return vocabulary, np.r_[-1, np.r_[np.where(shared, at, -1), added][kept]]


def _grams(article: Article) -> dict[str, Value]:
    one, two = ngrams(article.title.hashes, WORD_PATTERNS)
    return {"1": one, "2": two, "count": article.title.count}


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)


def linear_start(table: Tensor, bags: Bags, wanted: Tensor, weights: Tensor, prior: Tensor) -> Tensor:
    """[width + 1, categories]: the map from pooled vectors, and the bias, that best give the `wanted` scores.

    It is a ridge regression toward `prior`, whose penalty has the lowest leave-one-out error.
    """
    pooled = functional.embedding_bag(bags.rows, table, bags.starts, mode="sum", per_sample_weights=bags.values)
    left = wanted - pooled @ prior[:-1] - prior[-1]
    roots, shares = weights.sqrt()[:, None], weights / weights.sum()
    centre, offset = shares @ pooled, shares @ left
    rows, sizes, axes = torch.linalg.svd((pooled - centre) * roots, full_matrices=False)
    left = (left - offset) * roots
    along, scale = rows.T @ left, sizes.square().mean().clamp(min=1e-12) * 10

    def error(penalty: float) -> float:
        kept = sizes.square() / (sizes.square() + penalty * scale)
        spare = (1 - rows.square() @ kept - shares).clamp(min=1e-6)
        return ((left - rows * kept @ along) / spare[:, None]).square().sum().item()

    slopes = axes.T * (sizes / (sizes.square() + min(PENALTIES, key=error) * scale)) @ along
    return prior + torch.vstack([slopes, offset - centre @ slopes])
