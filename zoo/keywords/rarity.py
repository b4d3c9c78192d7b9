"""How rare words are: in the user's corpus, and where that is small, in Chinese at large."""

from functools import cache
from importlib.util import find_spec
from itertools import compress
from pathlib import Path

import numpy as np

from newszoo.keywords.weights import inverse_frequency
from newszoo.text.hashes import WordTable
from newszoo.text.numbered import Numbered
from newszoo.text.words import HAN

# From this many articles on a corpus speaks for itself. Below, jieba's table counts as so many more.
ENOUGH_ARTICLES, TABLE_ARTICLES = 300, 20
# The median of that table, for the words that it lacks.
USUAL_IDF = 11.95


class Rarity:
    def __init__(self, holding: dict[str, int] | None = None, articles: int = 0) -> None:
        self._table, self.articles = WordTable(list(holding or {}), (holding or {}).values()), articles

    def count(self, articles: Numbered) -> None:
        holding = np.bincount(articles.counts().indices, minlength=len(articles.terms))
        self._table.add(WordTable(list(compress(articles.terms, holding.tolist())), holding[holding > 0].tolist()))
        self.articles += len(articles)

    def idf(self, words: Numbered) -> np.ndarray:
        """By this corpus alone."""
        return inverse_frequency(self._table.of(words.terms, 1), self.articles)

    def general_idf(self, words: Numbered) -> np.ndarray:
        """For the words of an article that was counted."""
        if self.articles >= ENOUGH_ARTICLES:
            return self.idf(words)
        general = np.exp(-table_idf(words.terms))
        others = self._table.of(words.terms, 1) - 1
        return -np.log((others + TABLE_ARTICLES * general) / (self.articles - 1 + TABLE_ARTICLES)).astype(np.float32)


def table_idf(terms: list[str]) -> np.ndarray:
    """In Chinese at large."""
    return _jieba_table().of(terms, USUAL_IDF) if HAN.search("".join(terms)) else np.full(len(terms), USUAL_IDF)


@cache
def _jieba_table() -> WordTable:
    """Read from its file, as importing `jieba.analyse` takes over a second."""
    package = find_spec("jieba")
    assert package
    fields = Path(str(package.origin)).with_name("analyse").joinpath("idf.txt").read_text("utf-8").split()
    return WordTable(fields[::2], map(float, fields[1::2]), float)
