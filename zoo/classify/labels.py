"""Labels as users write them, and the categories file."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from newszoo import limits
from newszoo.errors import InputError, listing
from newszoo.manifest import Label
from newszoo.tables import cells
from newszoo.tables.cells import Name
from newszoo.tables.reader import Data, read_table
from newszoo.tables.roles import Role, Schema
from newszoo.tables.rows import Chunk

log = logging.getLogger(__name__)
CATEGORIES = Schema(
    (
        Role("name", ("category", "label", "名称", "名稱", "类别", "類別", "分类", "栏目"), cells.name),
        Role("explanation", ("description", "说明", "說明", "解释", "描述", "释义"), cells.text),
        Role("parent", ("parent category", "上级", "上級", "父类", "父类别", "上级类别"), cells.name),
    ),
    needs=(("name",),),
)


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


def describe_labels(names: Sequence[Name], table: Data, labels: LabelSet) -> list[Label]:
    """Give each trained label its explanation and its parents from a categories table."""
    rows: dict[str, tuple[Name, str, Name | None]] = {}
    source = "the categories"
    for chunk in read_table(table, CATEGORIES):
        source = chunk.source
        for at, (name, explanation, parent) in enumerate(zip(*chunk.columns.values(), strict=True)):
            if name is None:
                raise InputError(f"{chunk.where(at)}: the category has no name. Give it one, or remove the row.")
            if labels.key(name) in rows:
                raise InputError(f"{chunk.where(at)}: the name {name!r} is repeated. Keep one row for it.")
            rows[labels.key(name)] = (name, explanation, parent)
    if missing := [name for name in names if labels.key(name) not in rows]:
        raise InputError(f"{source} lacks {listing(missing)}, which the data has. Add a row for each.")

    spelling = {key: row[0] for key, row in rows.items()} | {labels.key(name): name for name in names}
    parents: dict[str, list[Name]] = {}
    for key, (_, _, parent) in rows.items():
        chain = {key: spelling[key]}
        while parent is not None:
            if (above := labels.key(parent)) in chain:
                cycle = " → ".join(map(repr, [*chain.values(), parent]))
                raise InputError(f"{source}: the parents go round in a cycle: {cycle}. Remove one of these parents.")
            chain[above] = spelling.setdefault(above, parent)
            parent = rows[above][2] if above in rows else None
        parents[key] = list(chain.values())[1:]

    described = [
        Label(name=name, explanation=rows[labels.key(name)][1], parents=parents[labels.key(name)]) for name in names
    ]
    used = {labels.key(name) for label in described for name in (label.name, *label.parents)}
    if unused := [row[0] for key, row in rows.items() if key not in used]:
        log.warning("%s: no article has the category %s, so the model will not know it", source, listing(unused))
    return described


def category_texts(labels: list[Label]) -> dict[str, list[str]]:
    """Each category as an article: its name and those above it are the title, its explanation the body."""
    titles = [" ".join(map(cells.spelled, [label.name, *label.parents])) for label in labels]
    return {"title": titles, "body": [label.explanation for label in labels]}
