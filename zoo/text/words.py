"""The one word segmenter."""

import logging
import re
import tempfile
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, get_args

from newszoo.errors import InputError, listing
from newszoo.tables.files import decode

Engine = Literal["rjieba", "jieba"]
HAN = re.compile("[\u3400-\u9fff]")
_SPACED_WORD = re.compile(r"\w+|\W")


class Segmenter:
    """Cuts Chinese with rjieba or jieba, and other text at spaces and punctuation."""

    def __init__(self, engine: Engine = "rjieba", dictionary: Sequence[str] = ()) -> None:
        if engine not in get_args(Engine):
            raise InputError(f"There is no segmenter {engine!r}. Choose from {listing(get_args(Engine))}.")
        self.engine, self.dictionary = engine, list(dictionary)
        self._cutter = _start_jieba() if engine == "jieba" else _start_rjieba(private=bool(dictionary))
        for word in dictionary:
            self._cutter.add_word(_fold(word), None, None)

    def cut(self, text: str) -> list[str]:
        """Words, marks and spaces, which join to the text again."""
        if not HAN.search(text):
            return _SPACED_WORD.findall(text)
        # Half of a surrogate pair cannot be handed to Rust, and becomes "?".
        return list(self._cutter.cut(text.encode(errors="replace").decode()))

    def terms(self, text: str) -> set[str]:
        """The distinct words and marks, with case and width folded."""
        return set(self.cut(_fold(text)))


def is_word(term: str) -> bool:
    return any(map(str.isalpha, term))


def read_dictionary(path: str | Path | None) -> list[str]:
    """The words of a file in jieba's format: one a line, before any frequency and tag."""
    if path is None:
        return []
    try:
        text = decode(Path(path).read_bytes(), str(path))[0]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the dictionary's path.") from None
    return [line.split()[0] for line in text.splitlines() if line.strip()]


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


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
