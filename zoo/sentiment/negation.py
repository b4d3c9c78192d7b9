"""Which words a negation turns round: those after it, to the end of its clause."""

import re
from collections.abc import Iterable

import numpy as np

from newszoo.text.numbered import Numbered
from newszoo.text.words import Segmenter, flags

# Whole words only, so that 非常, 不错, 不少 and 无比 are none.
_NEGATIONS = """
不 没 无 未 别 非 勿 莫 没有 不是 不会 不能 不要 不太 不够 不算 不再 不想 不可 不大 不怎么 不很 不见得 并不 并非 并未
并没有 从不 从未 从没 绝不 决不 毫不 毫无 很不 太不 极不 也不 都不 再也不会 还没 还没有 无法 难以 未能 没什么 没啥 没法
木有 算不上 谈不上 称不上 说不上 缺乏 not no never neither nor none nothing nobody without cannot hardly barely
"""
NEGATIONS = tuple(_NEGATIONS.split())
_CLAUSE_ENDS = {
    *",.;:!?。、~()\n",
    "但",
    "但是",
    "可是",
    "不过",
    "然而",
    "却",
    "只是",
    "而且",
    "所以",
    "but",
    "however",
}
_CONTRACTED = re.compile(r"n['’]t\b", re.I)


class Negations:
    def __init__(self, segmenter: Segmenter, words: Iterable[str] = NEGATIONS) -> None:
        self.segmenter, self.words = segmenter, frozenset(map(segmenter.fold, words))

    def cut(self, texts: Iterable[str]) -> tuple[Numbered, np.ndarray]:
        """The texts' words and marks, and whether each is negated. A second negation undoes the first."""
        words = Numbered.cut((_CONTRACTED.sub(" not", text).replace("\n", "。") for text in texts), self.segmenter)
        negates, ends = (flags(known.__contains__, words.terms)[words.ids] for known in (self.words, _CLAUSE_ENDS))
        opens = ends | (np.diff(words.rows, prepend=-1) > 0)
        before = negates.cumsum() - negates
        return words, ((before - np.maximum.accumulate(before * opens)) % 2 == 1) & ~negates
