"""The factors of a comment's usefulness."""

import re
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from newszoo.comments.articles import KEYWORDS, Articles
from newszoo.keywords.hashed import hashed_vectors
from newszoo.keywords.weights import shared_entries
from newszoo.sentiment.vocabulary import WordList
from newszoo.text.hashes import lengths_of
from newszoo.text.words import are_words, flags

MOOD = "mood.json"
OF_ARTICLE = ("cosine_to_article", "expected_comments", "expected_votes", "expected_useful_share")
_SENTENCE = re.compile(r"\w(?:[^。！？!?.\n]|\.(?=\w))*+")


class Mood(BaseModel):
    """SO-PMI, learnt from the training comments: how far each word leans to the positive seeds."""

    words: WordList
    leanings: list[float]


class Factors:
    def __init__(self, mood: Mood) -> None:
        self.words, leanings = mood.words, np.array([0, *mood.leanings])
        self._leanings, self.segmenter = np.c_[leanings, -leanings].ravel(), mood.words.cutter.segmenter

    def of(self, texts: list[str], ids: list, tables: Sequence[Articles]) -> dict[str, np.ndarray]:
        """A comment's article is the first of its id in `tables`. If there is none, those factors are NaN."""
        cut, negated = self.words.cutter.cut(texts)
        words, known = (
            cut.where((are_words(cut.terms) | flags(str.isdigit, cut.terms))[cut.ids]),
            self.words.numbered(cut, negated),
        )
        counts, sizes = np.diff(words.starts), lengths_of(cut.terms)
        leaning = np.bincount(known.rows, self._leanings[known.ids], len(texts)) / np.diff(known.starts).clip(1) ** 0.5
        of_article = np.full((len(texts), len(OF_ARTICLE)), np.nan)
        if tables:
            own = hashed_vectors(cut.keywords(self.segmenter), tables[0].idf, KEYWORDS)
            for articles in reversed(tables):
                rows = articles.rows_of(ids)
                here = np.flatnonzero(rows >= 0)
                pairs, _, products = shared_entries(own, here, articles.keywords, rows[here])
                of_article[here, 0], of_article[here, 1:] = (
                    np.bincount(pairs, products, len(here)),
                    articles.expected[rows[here]],
                )
        return {
            "characters": lengths_of(texts),
            "words": counts,
            "sentences": np.array([len(_SENTENCE.findall(text)) for text in texts]),
            "mean_word_length": np.bincount(words.rows, sizes[words.ids], len(texts)) / counts.clip(1),
            "sentiment": np.tanh(leaning / 2),
            **dict(zip(OF_ARTICLE, of_article.T, strict=True)),
        }
