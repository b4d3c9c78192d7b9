"""The words that have vectors, how text is cut into them, and texts as a graph's inputs."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np
from pydantic import BaseModel
from scipy import sparse

from newszoo.keywords.weights import heaviest, tf_idf
from newszoo.text.hashes import WordTable
from newszoo.text.numbered import Numbered
from newszoo.text.words import Engine, Segmenter

VOCABULARY, WORDS_GRAPH, NEXT_GRAPH = "vocabulary.json", "words.onnx", "next.onnx"
# Small enough that the vectors looked up stay in the processor's cache.
BATCH_WORDS = 2_000
# Fitting a vector takes memory for each word read, and gains little after so many.
FITTED_WORDS = 10_000

Feed = dict[str, np.ndarray]


class Reading(BaseModel):
    """How text becomes words."""

    engine: Engine = "rjieba"
    dictionary: list[str] = []
    stop_words: list[str] = []
    variants: dict[str, str] = {}

    @cached_property
    def segmenter(self) -> Segmenter:
        return Segmenter(self.engine, self.dictionary, self.stop_words, self.variants)


class Vocabulary(BaseModel):
    """Words from the commonest down. Number 0 is the empty string, and stands for padding and for unknown words."""

    words: list[str]
    counts: list[int]
    idf: list[float]
    reading: Reading
    # Whether a text's vector is fitted to its words in order, as in doc2vec, or pooled from them.
    fitted: bool = False
    pooled_words: int | None = None
    lead: float = 0

    @cached_property
    def weights(self) -> np.ndarray:
        """The IDF, which is 0 for stop words and marks."""
        return np.array(self.idf, np.float32)

    @cached_property
    def _roots(self) -> np.ndarray:
        return np.sqrt(self.weights)

    @cached_property
    def lookup(self) -> dict[str, int]:
        """Numbers by folded word. Of imported words that differ only in case, the commonest is read."""
        joined = self.reading.segmenter.fold("\n".join(self.words)).split("\n")
        return dict(zip(joined[:0:-1], range(len(joined) - 1, 0, -1), strict=True))

    @cached_property
    def table(self) -> WordTable:
        """The same, for many words at once."""
        return WordTable(list(self.lookup), self.lookup.values())

    def ids(self, texts: Numbered) -> Numbered:
        """The same texts in this vocabulary's numbers."""
        return Numbered(self.words, self.table.of(texts.terms, 0).astype(np.int32)[texts.ids], texts.starts)

    def bags(self, ids: Numbered) -> sparse.csr_array:
        """The weight with which each word is pooled. The vectors of rare words are noisy, hence the root of the IDF."""
        ids = ids.where(self.weights[ids.ids] > 0)
        if self.pooled_words:
            return heaviest(tf_idf(ids, self.weights, self.lead), self.pooled_words)
        return tf_idf(ids, self._roots, self.lead)

    def feeds(self, texts: Numbered) -> Iterator[tuple[np.ndarray, Feed]]:
        """Row numbers with their graph inputs. A text that has no known word but stop words is in none."""
        ids = self.ids(texts)
        if self.fitted:
            ids = ids.where(ids.ids > 0)
            for row, (start, stop) in enumerate(pairwise(ids.starts.tolist())):
                if self.weights[words := ids.ids[None, start:stop][:, :FITTED_WORDS]].any():
                    yield np.array([row]), {"word_ids": words, "weights": np.ones(words.shape, np.float32)}
            return
        bags = self.bags(ids)
        lengths = np.diff(bags.indptr)
        order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
        while len(order):
            rows, order = np.split(order, [max(1, BATCH_WORDS // lengths[order[0]])])
            places = np.arange(lengths[rows[0]])
            filled = places < lengths[rows, None]
            entries = (bags.indptr[rows, None] + places) * filled
            word_ids = bags.indices[entries].astype(np.int32) * filled
            yield rows, {"word_ids": word_ids, "weights": bags.data[entries] * filled}

    def text_vectors(self, texts: Numbered, run: Callable[[Feed], np.ndarray], width: int) -> np.ndarray:
        """Unit rows, and zeros for a text with no known word."""
        vectors = np.zeros((len(texts), width), np.float32)
        for rows, feed in self.feeds(texts):
            vectors[rows] = run(feed)
        return vectors


def contexts(ids: np.ndarray, places: np.ndarray, starts: np.ndarray, size: int, start_id: int) -> np.ndarray:
    """[places, size]: the words before each place, with `start_id` for those before its text's start."""
    before = places[:, None] + np.arange(-size, 0)
    return np.where(before < starts[:, None], start_id, ids[before.clip(0)]).astype(np.int64)
