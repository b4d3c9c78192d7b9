"""Word-similarity and analogy files, as tables or in the plain forms in which they are published."""

import os
import re
from pathlib import Path

from newszoo.embed.config import TRAINING
from newszoo.tables import cells
from newszoo.tables.files import read_text
from newszoo.tables.reader import Data
from newszoo.tables.roles import Role, Schema

SIMILARITY = Role("similarity", ("score", "rating", "human (mean)", "simlex999", "相似度", "分数"), cells.number)
PAIR = (Role("word1", ("word 1", "w1", "词1"), cells.text), Role("word2", ("word 2", "w2", "词2"), cells.text))
ANALOGY = tuple(Role(name, (), cells.text) for name in ("a", "b", "c", "d", "relation"))
LABELLED = Schema((*TRAINING.roles, *PAIR, SIMILARITY, *ANALOGY), needs=(("title", "body", "word1", "a"),))

PLAIN_BYTES = 20 << 20
_PAIR_LINE = re.compile(r"([^\s,;]+)[\s,;]+([^\s,;]+)[\s,;]+(-?\d+(?:[.,]\d+)?)")


def plain_word_set(data: Data) -> list[dict[str, str]] | None:
    """The records of a file of `word word score` lines, or of `a b c d` lines under `: relation`; else None."""
    path = Path(data).expanduser() if isinstance(data, str | os.PathLike) else None
    if not (path and path.suffix.lower() in (".txt", ".tsv", ".csv", ".tab") and path.is_file()):
        return None
    text = read_text(path) if path.stat().st_size < PLAIN_BYTES else ""
    lines = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]
    pairs = [found.groups() for found in map(_PAIR_LINE.fullmatch, lines) if found]
    if len(pairs) == len(lines):
        return [dict(zip(("word1", "word2", "similarity"), pair, strict=True)) for pair in pairs]
    records, relation = [], None
    for line in lines:
        if line.startswith(":"):
            relation = line[1:].strip()
        elif relation is not None and len(words := line.split()) == 4:
            records.append({**dict(zip("abcd", words, strict=True)), "relation": relation})
        else:
            return None
    return records
