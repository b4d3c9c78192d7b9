"""Text vectors, nearest words, analogies and next words, from a checkpoint's ONNX graphs."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from onnxruntime import InferenceSession
from pydantic import Field, ValidationError

import newszoo
from newszoo.checkpoint import Checkpoint
from newszoo.collector import collector_paused
from newszoo.embed.vocabulary import NEXT_GRAPH, VOCABULARY, WORDS_GRAPH, Vocabulary, contexts
from newszoo.embed.word2vec import write_vectors
from newszoo.embed.wordsets import LABELLED, plain_word_set
from newszoo.errors import InputError, listing
from newszoo.predictor import Options, Predictor, Record
from newszoo.ranking import ranked
from newszoo.tables.reader import Data
from newszoo.tables.roles import ARTICLES, joined
from newszoo.tables.rows import Chunk
from newszoo.text.numbered import Numbered

log = logging.getLogger(__name__)
# The most scores that are held at once where every word gets one.
CELLS = 1 << 22
_SIGN = re.compile(r"(?:^|\s)([+-])")


class EmbedOptions(Options):
    nearest: int = Field(0, ge=0, le=1_000, description="Add so many nearest words.")
    next_words: int = Field(0, ge=0, le=1_000, description="Add so many likeliest next words; for `nnlm`.")

    @property
    def is_slow(self) -> bool:
        return bool(self.nearest or self.next_words)


class WordVectors(Predictor):
    """What every checkpoint that holds word vectors can do with them."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        try:
            self.vocabulary = Vocabulary.model_validate_json(checkpoint.path(VOCABULARY).read_bytes())
        except ValidationError:
            raise checkpoint.damaged(f"{VOCABULARY} is no vocabulary") from None
        self.segmenter = self.vocabulary.reading.segmenter
        self.width: int = self.session.get_outputs()[0].shape[1]
        self.tokens = self._tokens() if self.manifest.config["method"] == "transformer" else None

    def _joins(self, chunk: Chunk) -> bool:
        return True

    def vectors(self, texts: Sequence[str] | Numbered) -> np.ndarray:
        """float32 [texts, width]: unit rows, and zeros for a text with no known word."""
        if self.tokens:
            texts = texts.sources if isinstance(texts, Numbered) else texts
            vectors, rows = (
                np.zeros((len(texts), self.width), np.float32),
                [n for n, x in enumerate(texts) if x.strip()],
            )
            if rows:
                vectors[rows] = self.tokens.each([texts[n] for n in rows], lambda _, x: self.session.run(None, x)[0])
            return vectors
        words = texts if isinstance(texts, Numbered) else Numbered.cut(texts, self.segmenter)
        return self.vocabulary.text_vectors(words, lambda feed: self.session.run(None, feed)[0], self.width)

    def word_vectors(self) -> tuple[list[str], np.ndarray]:
        """Every word, from the commonest down, and float32 [words, width]."""
        words = self.vocabulary.words[1:]
        return words, self._open(WORDS_GRAPH).run(None, {"word_ids": np.arange(1, len(words) + 1, dtype=np.int32)})[0]

    def save_word2vec(self, path: str | os.PathLike[str]) -> None:
        """Write the word2vec text format, or the binary one if the name ends in .bin."""
        write_vectors(Path(path).expanduser(), *self.word_vectors())

    @cached_property
    def directions(self) -> np.ndarray:
        """The word vectors at unit length. Word number `n` has row `n - 1`."""
        table = self.word_vectors()[1]
        return table / np.linalg.norm(table, axis=1, keepdims=True).clip(1e-12)

    def row_of(self, word: str) -> int:
        """A word's row of `directions`, or -1."""
        return self.vocabulary.lookup.get(self.segmenter.fold(word.strip()), 0) - 1

    def nearest(self, *words: str, minus: str | Iterable[str] = (), top: int = 10) -> list[Record]:
        """The words nearest by cosine to the sum of `words` less `minus`, leaving those out."""
        minus = [minus] if isinstance(minus, str) else list(minus)
        if not words or top < 1:
            raise InputError("Give at least one word, and a top of 1 or more.")
        if unknown := [word for word in (*words, *minus) if self.row_of(word) < 0]:
            parts = [part for word in unknown for part in self.segmenter.words(word) if self.row_of(part) >= 0]
            remedy = f"It knows {listing(parts)}." if parts else "Train with a lower min_count, or with a dictionary."
            raise InputError(f"{self.name} has no vector for {listing(unknown)}. {remedy}")
        return self._nearest(list(map(self.row_of, words)), list(map(self.row_of, minus)), top)

    def analogy(self, a: str, b: str, c: str, top: int = 10) -> list[Record]:
        """`a` is to `b` as `c` is to what?"""
        return self.nearest(b, c, minus=[a], top=top)

    def _nearest(self, plus: list[int], minus: list[int], top: int) -> list[Record]:
        target = self.directions[plus].sum(axis=0) - self.directions[minus].sum(axis=0)
        scores = self.directions @ (target / max(float(np.linalg.norm(target)), 1e-12))
        scores[plus + minus] = -np.inf
        return self._best_words(scores, top)

    def _best_words(self, scores: np.ndarray, top: int) -> list[Record]:
        best = (row for row in ranked(scores[None], top)[0].tolist() if scores[row] > -np.inf)
        return [{"word": self.vocabulary.words[row + 1], "score": round(float(scores[row]), 6)} for row in best]


class EmbedPredictor(WordVectors):
    schema, labelled_schema, options = ARTICLES, LABELLED, EmbedOptions

    def _predict(self, chunk: Chunk, options: EmbedOptions) -> list[Record]:
        texts = joined(chunk.columns)
        vectors = self.vectors(texts)
        known = np.count_nonzero(vectors, axis=1) > 0
        if not known.all():
            log.info(
                "No vector for %d rows with no known word: the first is %s",
                sum(~known),
                chunk.where(int(known.argmin())),
            )
        with collector_paused():
            rows = zip(chunk.columns["id"], vectors.astype(float).round(6).tolist(), known.tolist(), strict=True)
            records = [{"id": own, "vector": vector if is_known else None} for own, vector, is_known in rows]
        if options.nearest:
            for record, text in zip(records, texts, strict=True):
                record["nearest"] = self._nearest_to_text(text.strip(), options.nearest)
        if options.next_words:
            ids = self.vocabulary.ids(Numbered.cut(texts, self.segmenter))
            chances = self._next_words(ids, ids.starts[1:], ids.starts[:-1])
            for record, row in zip(records, (row for page in chances for row in page), strict=True):
                record["next_words"] = self._best_words(np.exp(row[1:]), options.next_words)
        return records

    def _nearest_to_text(self, text: str, top: int) -> list[Record]:
        """A text is a sum of its words, in which those after " -" count against it."""
        sides: dict[str, list[int]] = {"+": [], "-": []}
        pieces = ["+", *_SIGN.split(text)]
        for sign, piece in zip(pieces[::2], pieces[1::2], strict=True):
            parts = (
                [piece] if self.row_of(piece) >= 0 else filter(self.segmenter.has_meaning, self.segmenter.words(piece))
            )
            sides[sign] += [row for row in map(self.row_of, parts) if row >= 0]
        return self._nearest(sides["+"], sides["-"], top) if sides["+"] else []

    @cached_property
    def _language_model(self) -> InferenceSession:
        if not self.predicts_words:
            raise InputError(f"{self.name} cannot predict words. Train one that can with --preset nnlm.")
        return self._open(NEXT_GRAPH)

    @property
    def predicts_words(self) -> bool:
        return NEXT_GRAPH in self.manifest.files

    def _next_words(self, ids: Numbered, places: np.ndarray, starts: np.ndarray) -> Iterable[np.ndarray]:
        """Pages of [places, words] log probabilities."""
        session, words = self._language_model, len(self.vocabulary.words)
        before = contexts(np.append(ids.ids, 0), places, starts, session.get_inputs()[0].shape[1], words)
        size = max(1, CELLS // words)
        return (session.run(None, {"context": before[at : at + size]})[0] for at in range(0, len(before), size))

    def log_probabilities(self, ids: Numbered, places: np.ndarray) -> np.ndarray:
        """Of the words at some places of texts that `vocabulary.ids` has numbered."""
        chosen, done = np.empty(len(places)), 0
        for page in self._next_words(ids, places, ids.starts[ids.rows[places]]):
            chosen[done : done + len(page)] = page[np.arange(len(page)), ids.ids[places[done : done + len(page)]]]
            done += len(page)
        return chosen

    def _labelled(self, data: Data) -> Data:
        return plain_word_set(data) or data

    def _evaluate(self, chunks: Iterable[Chunk], options: Any) -> tuple[dict[str, Any], Callable[[], str]]:
        from newszoo.embed.evaluation import evaluate

        return evaluate(self, chunks)


def load_vectors(model: str | os.PathLike[str]) -> WordVectors:
    predictor = newszoo.load(model)
    if not isinstance(predictor, WordVectors):
        raise InputError(f"{model} has no word vectors. Give a checkpoint from `train embed` or `train similar`.")
    return predictor
