"""Each article's keywords and key sentences."""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, ValidationError
from scipy import sparse

from newszoo.config import describe
from newszoo.errors import InputError
from newszoo.keywords.rarity import Rarity
from newszoo.keywords.textrank import rank_sentences, rank_words
from newszoo.keywords.weights import heaviest, row_of_entries, tf_idf, unit_rows, with_values
from newszoo.tables.reader import Data, read_table
from newszoo.tables.roles import ARTICLES
from newszoo.tables.rows import Chunk
from newszoo.text.numbered import Numbered
from newszoo.text.sentences import SENTENCE
from newszoo.text.words import Engine, Segmenter, read_dictionary

if TYPE_CHECKING:
    from newszoo.embed.predictor import WordVectors


class _Choices(BaseModel):
    method: Literal["tfidf", "textrank"]
    top: int = Field(ge=1)
    sentences: int = Field(ge=0)
    lead: float = Field(ge=0, le=100)


@dataclass
class _Page:
    """Some articles by sentence. Article `n` has the sentences from `starts[n]`, of which the first is its title."""

    ids: list[Any]
    texts: list[str]
    starts: np.ndarray
    words: Numbered

    @classmethod
    def cut(cls, chunk: Chunk, segmenter: Segmenter) -> Self:
        pairs = zip(chunk.columns["title"], chunk.columns["body"], strict=True)
        articles = [[title, *SENTENCE.findall(body)] for title, body in pairs]
        texts = list(chain.from_iterable(articles))
        return cls(chunk.columns["id"], texts, np.cumsum([0, *map(len, articles)]), Numbered.cut(texts, segmenter))

    def by_article(self, words: Numbered) -> Numbered:
        return Numbered(words.terms, words.ids, words.starts[self.starts])

    def save(self, file: IO[bytes]) -> None:
        file.write(f"{json.dumps([self.ids, self.texts, self.words.terms])}\n".encode())
        for array in (self.starts, self.words.ids, self.words.starts):
            np.save(file, array)

    @classmethod
    def load(cls, file: IO[bytes]) -> Self:
        ids, texts, terms = json.loads(file.readline())
        return cls(ids, texts, np.load(file), Numbered(terms, np.load(file), np.load(file)))


def find_keywords(
    data: Data,
    *,
    method: str = "tfidf",
    top: int = 10,
    sentences: int = 3,
    lead: float = 2,
    segmenter: Engine = "rjieba",
    dictionary: str | Path | None = None,
    stop_words: str | Path | None = None,
    vectors: str | os.PathLike[str] | None = None,
    columns: Mapping[str, str] | None = None,
    ignore: Iterable[str] = (),
) -> Iterator[dict[str, Any]]:
    """For each row, in order: its `id`, `top` `keywords` with their scores, and its best `sentences` in text order.

    `data` is a path, records or a list of texts. `lead` is the extra TF-IDF weight of a text's opening words.
    `vectors` names an `embed` checkpoint to compare sentences by.
    """
    try:
        choices = _Choices.model_validate({"method": method, "top": top, "sentences": sentences, "lead": lead})
    except ValidationError as error:
        raise InputError(f"Bad option: {describe(error)}") from None
    cutter = Segmenter(segmenter, read_dictionary(dictionary), read_dictionary(stop_words))
    model = None
    if vectors is not None:
        from newszoo.embed.predictor import load_vectors

        model = load_vectors(vectors)
    pages = (_Page.cut(chunk, cutter) for chunk in read_table(data, ARTICLES.using(columns, ignore)))
    rarity = Rarity()
    if choices.method == "tfidf" or (choices.sentences and model is None):
        pages = _after_counting(pages, rarity)
    return chain.from_iterable(_records(page, choices, cutter, rarity, model) for page in pages)


def _after_counting(pages: Iterable[_Page], rarity: Rarity) -> Any:
    """The same pages, once all have been counted. Those before the last wait on disk."""
    with tempfile.TemporaryFile() as file:
        last, saved = None, 0
        for page in pages:
            rarity.count(page.by_article(page.words))
            if last:
                last.save(file)
                saved += 1
            last = page
        file.seek(0)
        yield from (_Page.load(file) for _ in range(saved))
        yield from [last] if last else []


def _records(
    page: _Page, choices: _Choices, segmenter: Segmenter, rarity: Rarity, model: "WordVectors | None"
) -> Iterator[dict[str, Any]]:
    terms, articles = page.words.terms, np.repeat(np.arange(len(page.ids)), np.diff(page.starts))
    chosen = segmenter.are_keywords(terms)[page.words.ids]
    words = page.words.where(chosen)
    idf = rarity.general_idf(words) if rarity.articles else np.empty(0)
    if choices.method == "tfidf":
        best = heaviest(tf_idf(page.by_article(words), idf, choices.lead, damped=False), choices.top)
    else:
        counts = page.by_article(words).counts()
        best = heaviest(with_values(counts, rank_words(page.words, articles, chosen, counts)), choices.top)
    scores = (best.data / best.data[best.indptr[row_of_entries(best)]]).astype(float).round(4).tolist()
    keywords = [{"word": terms[at], "score": score} for at, score in zip(best.indices.tolist(), scores, strict=True)]

    key_sentences: list[list[str]] = [[] for _ in page.ids]
    if choices.sentences:
        vectors = unit_rows(tf_idf(words, idf)) if model is None else _shifted(model.vectors(page.texts))
        for at in _best_sentences(page, rank_sentences(vectors, articles), articles, choices.sentences):
            key_sentences[articles[at]].append(page.texts[at].strip())
    for own, (start, stop), texts in zip(page.ids, pairwise(best.indptr.tolist()), key_sentences, strict=True):
        yield {"id": own, "keywords": keywords[start:stop], "sentences": texts}


def _shifted(vectors: np.ndarray) -> sparse.csr_array:
    """Unit vectors whose cosine is (1 + that of the given ones) / 2, as links cannot be negative."""
    return sparse.csr_array(np.c_[vectors, vectors.any(axis=1)] * 0.5**0.5)


def _best_sentences(page: _Page, ranks: np.ndarray, articles: np.ndarray, most: int) -> list[int]:
    """The title votes, but is chosen only where there is no body. Of like sentences only the first is."""
    firsts = {key: at for at, key in reversed(list(enumerate(zip(articles.tolist(), page.texts, strict=True))))}
    titles = page.starts[:-1][np.diff(page.starts) > 1]
    open_to = np.setdiff1d([at for (_, text), at in firsts.items() if text], titles).astype(int)
    rows = (ranks[open_to].round(6), open_to, np.searchsorted(open_to, page.starts))
    return sorted(heaviest(sparse.csr_array(rows, (len(page.ids), len(ranks))), most).indices.tolist())
