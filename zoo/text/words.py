"""The one word segmenter."""

import logging
import re
import tempfile
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, get_args

from newszoo.errors import InputError, listing
from newszoo.tables.files import read_text
from newszoo.text.stop_words import STOP_WORDS

Engine = Literal["rjieba", "jieba"]
HAN = re.compile("[\u3400-\u9fff]")
_SPACED_WORD = re.compile(r"\w+|\W")
_WIDE_MARKS = [(mark, unicodedata.normalize("NFKC", mark)) for mark in "，：；（）？！…\u3000"]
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
        text = unicodedata.normalize("NFKC", text).lower()
        return self._variant.sub(lambda found: self._variants[found[0]], text) if self._variant else text

    def cut(self, text: str) -> list[str]:
        """Words, marks and spaces, which join to the text again."""
        if not HAN.search(text):
            return _SPACED_WORD.findall(text)
        # Half of a surrogate pair cannot be handed to Rust, and becomes "?".
        return list(self._cutter.cut(text.encode(errors="replace").decode()))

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

    def _words(self, text: str) -> list[str]:
        return self.cut(text) if HAN.search(text) else _WORD_OR_MARK.findall(text)

    def tagged(self, text: str) -> list[tuple[str, str]]:
        """With rjieba: the words of its dictionary, each with its part of speech."""
        return self._cutter.tag(text.encode(errors="replace").decode(), False)

    def has_meaning(self, term: str) -> bool:
        return term not in self._stop_words and (term.isalnum() or any(map(str.isalnum, term)))

    def is_keyword(self, term: str) -> bool:
        return term not in self._stop_words and ((len(term) > 1 and is_word(term)) or term in self._own)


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
