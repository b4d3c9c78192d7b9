"""The table that folds a code point (case, width, traditional to simplified) and tells its kind."""

import unicodedata
from functools import cache

import numpy as np
import opencc

HASH_BITS = 23
# Two planes cover every living script and emoji; all later code points count as one symbol.
CODE_POINTS = 0x20000

SPACE, LINE_BREAK = 0, -1
STOPS = {".": 1, "。": 2, "!": 3, "?": 4}
FIRST_SYMBOL = 8
FIRST_LETTER = 1 << HASH_BITS

_QUOTES = dict(zip("“”「」‘’『』", "\"\"\"\"''''", strict=True))
_UNSPACED = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR")


def _fold(character: str) -> str:
    folded = unicodedata.normalize("NFKC", character).lower()
    return _QUOTES.get(folded, folded) if len(folded) == 1 else character


def _scramble(numbers: np.ndarray) -> np.ndarray:
    mixed = (numbers.astype(np.uint64) + 1) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return (mixed >> np.uint64(64 - HASH_BITS)).astype(np.int32)


@cache
def simplified() -> dict[str, str]:
    """The simplified form of each traditional character."""
    han = list(map(chr, range(0x3400, 0xA000)))
    # One character a line, so that no phrase rule applies.
    pairs = zip(han, opencc.OpenCC("t2s").convert("\n".join(han)).split("\n"), strict=True)
    return {given: simple for given, simple in pairs if given != simple}


@cache
def fold_table() -> np.ndarray:
    """int32 [CODE_POINTS]: one code for each folded character, whose range gives its kind.

    SPACE and LINE_BREAK are no tokens. STOPS end a sentence. From FIRST_SYMBOL, a character is a token
    alone (Chinese, punctuation). From FIRST_LETTER, it joins its neighbours in a word.
    A checkpoint stores the table, as it depends on the versions of Unicode and OpenCC.
    """
    folded = [_fold(chr(point)) for point in range(CODE_POINTS)]
    simple = simplified()
    folded = [simple.get(character, character) for character in folded]

    table = _scramble(np.array([ord(character) for character in folded])).clip(FIRST_SYMBOL)
    for point, character in enumerate(folded):
        category = unicodedata.category(character)
        if character in STOPS:
            table[point] = STOPS[character]
        elif character in "\n\r\u2028\u2029":
            table[point] = LINE_BREAK
        elif category in ("Zs", "Cc", "Cf") or "\ufe00" <= character <= "\ufe0f":
            table[point] = SPACE
        elif category[0] in "LMN" and not unicodedata.name(character, "").startswith(_UNSPACED):
            table[point] += FIRST_LETTER
    return table
