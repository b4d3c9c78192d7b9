"""The one word segmenter."""

import logging
import re
import tempfile
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from newszoo.errors import InputError, listing
from newszoo.tables.files import read_text
from newszoo.text.hashes import lengths_of
from newszoo.text.stop_words import STOP_WORDS

Engine = Literal["rjieba", "jieba"]
HAN = re.compile("[\u3400-\u9fff]")
# Stands after each text where several are cut together. Every cutter takes it for a mark by itself.
END = "\0"
_NFKC = partial(unicodedata.normalize, "NFKC")
_SPACED_WORD = re.compile(r"\w+|\W")
_WIDE_MARKS = [(mark, _NFKC(mark)) for mark in "，：；（）？！…\u3000"]
_WORD_OR_MARK = re.compile(r"\w+|\S")
# A tag with no frequency before it is told from the end of a phrase by the Chinese word that it follows.
_FREQUENCY_AND_TAG = re.compile(r"\s+\d+(\s+[A-Za-z]+)?$|(?<=[\u3400-\u9fff])\s+[A-Za-z]+$")


class Segmenter:
    """Cuts Chinese with rjieba or jieba, and other text at spaces and punctuation.

    `stop_words` add to the built-in ones. `variants` maps characters to those that they are read as.
    """

    def __init__(
        self,
        engine: Engine = "rjieba",
        dictionary: Sequence[str] = (),
        stop_words: Iterable[str] = (),
        variants: Mapping[str, str] | None = None,
    ) -> None:
        if engine not in get_args(Engine):
            raise InputError(f"There is no segmenter {engine!r}. Choose from {listing(get_args(Engine))}.")
        self.engine, self.dictionary = engine, list(dictionary)
        self._variants = variants or {}
        self._variant = re.compile(f"[{re.escape(''.join(variants))}]") if variants else None
        self._own = set(map(self.fold, dictionary))
        self._stop_words = (STOP_WORDS - self._own) | set(map(self.fold, stop_words))
        # Entries such as "new york" or "c++" hold marks at which every cutter would split.
        phrases = sorted((word for word in self._own if not word.isalnum()), key=lambda word: (-len(word), word))
        self._phrase = re.compile(f"(?<![a-z0-9])({'|'.join(map(re.escape, phrases))})(?![a-z])") if phrases else None

    @cached_property
    def _cutter(self) -> Any:
        cutter = _start_jieba() if self.engine == "jieba" else _start_rjieba(private=bool(self._own))
        for word in self.dictionary:
            cutter.add_word(self.fold(word), None, None)
        return cutter

    def fold(self, text: str) -> str:
        # With these out of the way most text is already normal, which is ten times as quick to confirm.
        for wide, narrow in _WIDE_MARKS:
            text = text.replace(wide, narrow)
        text = END.join(map(_NFKC, text.split(END))).lower()
        return self._variant.sub(lambda found: self._variants[found[0]], text) if self._variant else text

    def cut(self, text: str) -> list[str]:
        """Words, marks and spaces, which join to the text again."""
        if not HAN.search(text):
            return _SPACED_WORD.findall(text)
        return list(self._cutter.cut(_encodable(text)))

    def terms(self, text: str) -> set[str]:
        """The distinct words and marks, with case and width folded."""
        return set(self.cut(self.fold(text)))

    def words(self, text: str) -> list[str]:
        """The folded words and marks in order. Chinese text keeps its spaces among them."""
        text = self.fold(text)
        if self._phrase is None:
            return self._words(text)
        pieces = enumerate(self._phrase.split(text))
        return [word for at, piece in pieces for word in ([piece] if at % 2 else self._words(piece))]

    def words_of_each(self, texts: Iterable[str]) -> list[str]:
        """The `words` of each text, and END after it. Texts that take the same cutter share one call."""
        texts, words = [text.replace(END, " ") for text in texts], []
        if self._phrase or len(texts) < 2:
            return [word for text in texts for word in (*self.words(text), END)]
        for _, alike in groupby(self.fold(END.join(texts)).split(END), lambda text: not HAN.search(text)):
            words += self._words(END.join([*alike, ""]))
        return words

    def _words(self, text: str) -> list[str]:
        return self.cut(text) if HAN.search(text) else _WORD_OR_MARK.findall(text)

    def part_of_speech(self, word: str) -> str | None:
        """With rjieba: what its dictionary says of a word, if it has it."""
        tagged = self._cutter.tag(_encodable(word), False)
        return tagged[0][1] if len(tagged) == 1 else None

    def has_meaning(self, term: str) -> bool:
        return term not in self._stop_words and (term.isalnum() or any(map(str.isalnum, term)))

    def are_keywords(self, terms: Sequence[str]) -> np.ndarray:
        found = are_words(terms) & (lengths_of(terms) > 1)
        if self._own:
            found |= flags(self._own.__contains__, terms)
        return found & ~flags(self._stop_words.__contains__, terms)


def _encodable(text: str) -> str:
    """Half of a surrogate pair cannot be handed to Rust, and becomes "?"."""
    return text.encode(errors="replace").decode()


def flags(test: Callable[[str], object], terms: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(test, terms), bool, len(terms))


def are_words(terms: Sequence[str]) -> np.ndarray:
    """`is_word` of each, with no Python call for the many that are all letters."""
    found = flags(str.isalpha, terms)
    others = np.flatnonzero(~found)
    found[others] = [is_word(terms[at]) for at in others.tolist()]
    return found


def is_word(term: str) -> bool:
    return term.isalpha() or any(map(str.isalpha, term))


def is_chinese(text: str) -> bool:
    return len(HAN.findall(text)) > 0.3 * len(text)


def read_dictionary(path: str | Path | None) -> list[str]:
    """The words or phrases of a file in jieba's format: one a line, before any frequency and tag."""
    lines = read_text(Path(path)).splitlines() if path is not None else []
    return [" ".join(_FREQUENCY_AND_TAG.sub("", line.strip()).split()) for line in lines if line.strip()]


def _start_rjieba(private: bool) -> Any:
    import rjieba

    return rjieba.Jieba() if private else rjieba


def _start_jieba() -> Any:
    import jieba

    jieba.setLogLevel(logging.WARNING)
    tokenizer = jieba.Tokenizer()
    # jieba's own cache is one file that every user of the machine can write.
    with tempfile.TemporaryDirectory() as tokenizer.tmp_dir:
        tokenizer.initialize()
    return tokenizer
