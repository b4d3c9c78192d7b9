"""The candidates that held-out readers would have been offered, and which of those they went on to like."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from newszoo.recommend.catalogue import Catalogue
from newszoo.recommend.clicks import Clicks
from newszoo.recommend.lists import PAGE_READERS
from newszoo.recommend.measures import TOP
from newszoo.recommend.signals import Signals, Weights
from newszoo.recommend.tapes import Log

MOST_QUERIES, MOST_ROWS, FEWEST_LIKES, DEV_EVERY = 12_000, 400_000, 30, 8


@dataclass(frozen=True)
class Examples:
    """`queries`, `items` and `columns` are by candidate. Query `owners[n]` liked the item `wanted[n]`."""

    count: int
    queries: np.ndarray
    items: np.ndarray
    columns: dict[str, np.ndarray]
    owners: np.ndarray
    wanted: np.ndarray

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        starts = np.cumsum([0, *(part.count for part in parts)])
        shifted = ((x.queries + at, x.items, x.owners + at, x.wanted) for x, at in zip(parts, starts, strict=False))
        queries, items, owners, wanted = map(np.concatenate, zip(*shifted, strict=True))
        columns = {
            name: np.concatenate([x.columns[name] for x in parts], dtype=np.float32) for name in parts[0].columns
        }
        return cls(int(starts[-1]), queries, items, columns, owners, wanted)

    @property
    def liked(self) -> np.ndarray:
        return np.isin(self.queries << 32 | self.items, self.owners << 32 | self.wanted)

    @property
    def can_teach(self) -> bool:
        return FEWEST_LIKES <= self.liked.sum() <= len(self.items) - FEWEST_LIKES

    def sample(self, random: np.random.Generator) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Every like and a share of the rest, as the scorer's columns and arrays."""
        liked = self.liked
        rows = liked | (random.random(len(liked)) < MOST_ROWS / len(liked))
        columns = np.column_stack([each[rows] for each in self.columns.values()])
        return columns, {"targets": liked[rows].astype(float), "is_dev": self.queries[rows] % DEV_EVERY == 0}


def examples(
    weights: Weights, log: Log, catalogue: Catalogue, wanted: Clicks, end: int, random: np.random.Generator
) -> Examples:
    """With times, each like is a query at its own moment; without, each reader is one."""
    keys = np.arange(len(wanted)) if wanted.times.any() else wanted.users
    wanted = wanted.take(kept := np.isin(keys, random.permutation(np.unique(keys))[:MOST_QUERIES]))
    _, firsts, owners = np.unique(keys[kept], return_index=True, return_inverse=True)
    readers, times, pages = (
        wanted.users[firsts].astype(np.int64),
        np.where(wanted.times, wanted.times, end + 1)[firsts],
        [],
    )
    for start in range(0, max(len(readers), 1), PAGE_READERS):
        page, own = slice(start, start + PAGE_READERS), (owners >= start) & (owners < start + PAGE_READERS)
        signals = Signals(weights, log, catalogue, log.before("reader", readers[page], times[page]), times[page], TOP)
        likes = owners[own] - start, wanted.items[own]
        pages.append(Examples(len(times[page]), signals.queries, signals.items, signals.columns, *likes))
    return Examples.join(pages)
