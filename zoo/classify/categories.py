"""The categories table, and the texts that stand for a category."""

import logging
import re
from collections.abc import Mapping, Sequence
from typing import Any

from newszoo import limits
from newszoo.classify.labels import LabelSet
from newszoo.errors import InputError, listing
from newszoo.manifest import Label
from newszoo.tables import cells
from newszoo.tables.cells import Name
from newszoo.tables.reader import Data, read_table
from newszoo.tables.roles import Role, Schema

log = logging.getLogger(__name__)
CATEGORIES = Schema(
    (
        Role("name", ("category", "label", "名称", "名稱", "类别", "類別", "分类", "栏目"), cells.name),
        Role("explanation", ("description", "说明", "說明", "解释", "描述", "释义"), cells.text),
        Role("parent", ("parent category", "上级", "上級", "父类", "父类别", "上级类别"), cells.name),
    ),
    needs=(("name",),),
)
MOST_PHRASES = 24
_FIELDS = ("name", "explanation", "parent")
_PHRASE_END = re.compile(r"[、，。；,;\n]|\.\s|(?<=[\u3400-\u9fff]) ")

Rows = dict[str, tuple[Name, str, Name | None]]


def _category_rows(table: Data, labels: LabelSet) -> tuple[Rows, str]:
    """The rows by their names' keys, and what to call the table. In place of a table there may be a list of
    names, or a mapping of names to explanations."""
    if isinstance(table, Mapping):
        table = [{"name": name, "explanation": explanation} for name, explanation in table.items()]
    elif isinstance(table, list | tuple):
        table = [{"name": each} if isinstance(each, str | int) else each for each in table]
    rows: Rows = {}
    source = "the categories"
    for chunk in read_table(table, CATEGORIES):
        source = chunk.source
        for at, (name, explanation, parent) in enumerate(zip(*map(chunk.columns.get, _FIELDS), strict=True)):
            if name is None:
                raise InputError(f"{chunk.where(at)}: the category has no name. Give it one, or remove the row.")
            if labels.key(name) in rows:
                raise InputError(f"{chunk.where(at)}: the name {name!r} is repeated. Keep one row for it.")
            rows[labels.key(name)] = (name, explanation, parent)
        if len(rows) > limits.CATEGORIES:
            raise InputError(f"{source}: there are more categories than the limit of {limits.CATEGORIES:,}.")
    return rows, source


def category_records(table: Data) -> list[dict[str, Any]]:
    return [dict(zip(_FIELDS, row, strict=True)) for row in _category_rows(table, LabelSet(merge=False))[0].values()]


def given_labels(table: Data, labels: LabelSet) -> list[Label]:
    """The categories of a table that an article can get: all but the parents, unless `labels` has those."""
    rows, source = _category_rows(table, labels)
    parents = {labels.key(row[2]) for row in rows.values() if row[2] is not None} - set(map(labels.key, labels.names))
    described = _described([row[0] for key, row in rows.items() if key not in parents], rows, source, labels)
    if len(described) < 2:
        raise InputError(f"{source}: there are under two categories to choose from. Add another.")
    return described


def describe_labels(names: Sequence[Name], table: Data, labels: LabelSet) -> list[Label]:
    """Give each trained label its explanation and its parents from a categories table."""
    rows, source = _category_rows(table, labels)
    if missing := [name for name in names if labels.key(name) not in rows]:
        raise InputError(f"{source} lacks {listing(missing)}, which the data has. Add a row for each.")
    described = _described(names, rows, source, labels)
    used = {labels.key(name) for label in described for name in (label.name, *label.parents)}
    if unused := [row[0] for key, row in rows.items() if key not in used]:
        log.warning("%s: no article has the category %s, so the model will not know it", source, listing(unused))
    return described


def _described(names: Sequence[Name], rows: Rows, source: str, labels: LabelSet) -> list[Label]:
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

    return [
        Label(name=name, explanation=rows[labels.key(name)][1], parents=parents[labels.key(name)]) for name in names
    ]


def phrases(label: Label) -> list[str]:
    """What an encoder reads of a category: all of its text, then its name and each part of its explanation."""
    name, parts = cells.spelled(label.name), filter(None, map(str.strip, _PHRASE_END.split(label.explanation)))
    whole = " ".join([name, *map(cells.spelled, label.parents), label.explanation]).strip()
    return [whole, name, *parts][:MOST_PHRASES]


def category_texts(labels: list[Label]) -> dict[str, list[str]]:
    """Each category as an article: its name and those above it are the title, its explanation the body."""
    titles = [" ".join(map(cells.spelled, [label.name, *label.parents])) for label in labels]
    return {"title": titles, "body": [label.explanation for label in labels]}
