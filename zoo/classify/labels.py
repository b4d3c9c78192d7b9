"""Labels as users write them."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from newszoo import limits
from newszoo.errors import InputError
from newszoo.tables import cells
from newszoo.tables.cells import Name
from newszoo.tables.rows import Chunk

log = logging.getLogger(__name__)


class LabelSet:
    """Numbers labels as they are met. Spellings that differ only in case or width are one label, if `merge`."""

    def __init__(self, merge: bool = True, separator: str | None = None, known: Iterable[Name] = ()) -> None:
        self.key, self._separator = cells.folded if merge else cells.spelled, separator
        self._numbers: dict[str, int] = {}
        self._spellings: list[Counter[Name]] = []
        for name in known:
            self._number(name)

    def numbers(self, names: Sequence[Name]) -> list[int]:
        if self._separator:
            parts = (cells.name(part) for name in names for part in cells.spelled(name).split(self._separator))
            names = [part for part in parts if part is not None]
        return list(dict.fromkeys(map(self._number, names)))

    def _number(self, name: Name) -> int:
        number = self._numbers.setdefault(self.key(name), len(self._numbers))
        if number == len(self._spellings):
            self._spellings.append(Counter())
        self._spellings[number][name] += 1
        return number

    def refuse_too_many(self, source: str) -> None:
        if len(self._spellings) > limits.CATEGORIES:
            raise InputError(
                f"{source}: there are more categories than the limit of {limits.CATEGORIES:,}. "
                "Check that the right column is the category (--column category=NAME)."
            )

    @property
    def names(self) -> list[Name]:
        """Each label in its commonest spelling."""
        return [spellings.most_common(1)[0][0] for spellings in self._spellings]

    @property
    def merged(self) -> list[list[Name]]:
        return [[name for name, _ in each.most_common()] for each in self._spellings if len(each) > 1]


def labelled_chunks(chunks: Iterable[Chunk], labels: LabelSet) -> Iterator[dict[str, list[Any]]]:
    """The columns of the rows that have a text and a category, with the categories as label numbers."""
    used = skipped = 0
    for chunk in chunks:
        columns = chunk.columns
        rows = zip(columns["title"], columns["body"], columns["category"], strict=True)
        columns["category"] = [labels.numbers(names) if title or body else [] for title, body, names in rows]
        labels.refuse_too_many(chunk.source)
        kept = [at for at, numbers in enumerate(columns["category"]) if numbers]
        used, skipped = used + len(kept), skipped + len(chunk) - len(kept)
        if kept:
            yield {name: [column[at] for at in kept] for name, column in columns.items()}
    if not used:
        raise InputError("No row has both a text and a category. Check the columns (--column ROLE=NAME).")
    if skipped:
        log.warning("Skipped %d rows with no text or no category", skipped)
