"""A user's own seed words."""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from newszoo.classify.labels import LabelSet
from newszoo.errors import InputError
from newszoo.sentiment.config import LABEL
from newszoo.sentiment.polarity import NEGATIVE, POSITIVE
from newszoo.tables import cells
from newszoo.tables.cells import Name
from newszoo.tables.reader import read_table
from newszoo.tables.roles import Role, Schema
from newszoo.text.words import read_dictionary

log = logging.getLogger(__name__)
_WORD = Role("text", ("word", "words", "term", "词", "詞", "词语", "詞語", "词汇", "单词"), cells.text)
_SCHEMA = Schema((_WORD, Role("label", (*LABEL.aliases, "score", "分值"), cells.name)), (("text",), ("label",)))
MOST_LABELS = 50


def read_lexicon(path: str) -> dict[Name, list[str]]:
    """Each label's words. A word that stands under several labels says nothing, and is left out."""
    pairs, labels = [(word, label) for word, label in _entries(Path(path).expanduser()) if word], LabelSet()
    numbered = dict.fromkeys((word, labels.numbers([label])[0]) for word, label in pairs)
    if not 2 <= len(labels.names) <= MOST_LABELS:
        raise InputError(
            f"{path}: a lexicon has 2 to {MOST_LABELS} labels, and this has {len(labels.names)}. "
            "Give a table of word and label, or a folder with a list of words for each label."
        )
    standing, names = Counter(word for word, _ in numbered), labels.names
    if torn := sum(count > 1 for count in standing.values()):
        log.warning("%s: skipped %d words that have several labels", path, torn)
    order = sorted(range(len(names)), key=lambda number: cells.spelled(names[number]))
    return {names[at]: [word for word, own in numbered if own == at and standing[word] == 1] for at in order}


def _entries(path: Path) -> Iterator[tuple[str, Name]]:
    if path.is_dir():
        yield from ((word, file.stem) for file in sorted(path.glob("*.txt")) for word in read_dictionary(file))
        return
    rows = [row for x in read_table(path, _SCHEMA) for row in zip(x.columns["text"], x.columns["label"], strict=True)]
    rows = [(word, label) for word, label in rows if label is not None]
    try:
        scores = [cells.number(label) for _, label in rows]
    except ValueError:
        scores = []
    if len(set(scores)) > 2 and min(scores) < 0 < max(scores):
        rows = [
            (word, POSITIVE if x > 0 else NEGATIVE) for (word, _), x in zip(rows, scores, strict=True) if abs(x) > 0
        ]
    yield from rows
