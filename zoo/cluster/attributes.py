"""A table's cells as the levels that clusters are made of."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from newszoo.tables import cells, columns
from newszoo.tables.roles import key_of
from newszoo.tables.rows import Chunk

CLUSTERS = "clusters.json"


class Attribute(BaseModel):
    """A category, or a number, a date or a text's length cut at `edges`. The level "" is a missing value."""

    column: str
    kind: Literal["category", "number", "date", "text"] = "category"
    edges: list[float] = []
    levels: list[str] = []

    def measures(self, chunk: Chunk) -> np.ndarray:
        key = key_of(self.column)
        if self.kind == "text":
            return np.array(
                columns.each_distinct(chunk, key, lambda x: len(cells.text(x)) or np.nan, self.column), float
            )
        return (
            columns.seconds(chunk, key, self.column)
            if self.kind == "date"
            else columns.numbers(chunk, key, name=self.column)
        )

    def read(self, chunk: Chunk) -> list[str]:
        """Each row's level, known or not."""
        if self.kind == "category":
            return columns.each_distinct(chunk, key_of(self.column), columns.level, self.column)
        values = self.measures(chunk)
        names = [f"band {number} of {len(self.edges) + 1}" for number in range(1, len(self.edges) + 2)]
        return [[*names, ""][at] for at in np.where(np.isnan(values), -1, np.searchsorted(self.edges, values)).tolist()]


class Slots:
    """One number for each level of each attribute. Slot `n`, for each attribute `n`, is for levels that it lacks."""

    def __init__(self, attributes: Sequence[Attribute]) -> None:
        self.numbers: list[dict[str, int]] = [{} for _ in attributes]
        self.owners, self.levels = list(range(len(attributes))), [""] * len(attributes)
        self.extend([each.levels for each in attributes])

    def extend(self, levels: Sequence[Sequence[str]]) -> None:
        for owner, (numbers, own) in enumerate(zip(self.numbers, levels, strict=True)):
            for level in dict.fromkeys(own):
                if level not in numbers:
                    numbers[level] = len(self.owners)
                    self.owners.append(owner)
                    self.levels.append(level)

    def of(self, levels: Sequence[Sequence[Any]]) -> np.ndarray:
        """[rows, attributes], from each attribute's column of levels."""
        pairs = enumerate(zip(self.numbers, levels, strict=True))
        columns = [np.fromiter(map(numbers.get, own, repeat(at)), np.int32, len(own)) for at, (numbers, own) in pairs]
        return np.array(columns).T


class Clusters(BaseModel):
    """What training found. `tallies` let later records move the modes without the training rows."""

    attributes: list[Attribute]
    modes: list[list[int]]
    tallies: list[list[float]]
    # A row that differs from every mode in over this share of attributes is novel.
    novel_above: float
