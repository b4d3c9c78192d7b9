"""Clicks, sorted so that what came before any moment is a slice. Nothing here can tell of a later click."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from newszoo.ranking import ranges
from newszoo.recommend.clicks import Clicks

# A click is linked to so many of the reader's earlier ones, and only the latest so many clicks are.
LINKED_BACK, LINKED_CLICKS = 3, 1_000_000


class Found(NamedTuple):
    """Entries by query, oldest first. `back` is 0 for a query's latest."""

    queries: np.ndarray
    items: np.ndarray
    values: np.ndarray
    times: np.ndarray
    back: np.ndarray

    def where(self, kept: np.ndarray) -> "Found":
        return Found(*(each[kept] for each in self))

    @classmethod
    def join(cls, parts: Sequence[Sequence[np.ndarray]]) -> "Found":
        queries, items, values, times = (np.concatenate([part[at] for part in parts]) for at in range(4))
        order = np.argsort(queries << 32 | times, kind="stable") if len(parts) > 1 else slice(None)
        back = np.bincount(queries).cumsum()[queries[order]] - 1 - np.arange(len(queries))
        return cls(queries[order], items[order], values[order], times[order], back)


class Tape:
    """Entries by owner, and then by time."""

    def __init__(self, owners: np.ndarray, times: np.ndarray, items: np.ndarray, values: np.ndarray) -> None:
        order = np.argsort(keys := owners.astype(np.int64) << 32 | times, kind="stable")
        self.keys, self.items, self.values = keys[order], items[order], values[order]

    def place(self, owners: np.ndarray, times: np.ndarray | int) -> np.ndarray:
        return np.searchsorted(self.keys, owners << 32 | times)

    def before(self, owners: np.ndarray, times: np.ndarray, most: int) -> tuple[np.ndarray, ...]:
        stops = self.place(owners, times)
        queries, at = ranges(np.maximum(self.place(owners, 0), stops - most), stops)
        return queries, self.items[at].astype(np.int64), self.values[at], self.keys[at] & 0xFFFFFFFF


@dataclass(frozen=True)
class Log:
    """Parts, each with tapes by `reader`, by `item`, of `all`, and of the `links` from an item to those read near it.

    A link's value is how many clicks later its item came; 0 for the one just before.
    """

    parts: tuple[dict[str, Tape], ...] = ()

    def plus(self, clicks: Clicks) -> Self:
        """With one more part, of clicks in time order."""
        if not len(clicks):
            return self
        own = (clicks.times, clicks.items, clicks.ratings)
        owners = {"reader": clicks.users, "item": clicks.items, "all": np.zeros(len(clicks), np.int8)}
        tapes = {name: Tape(each, *own) for name, each in owners.items()}
        return type(self)((*self.parts, tapes | {"links": self._links(clicks.take(slice(-LINKED_CLICKS, None)))}))

    def _links(self, clicks: Clicks) -> Tape:
        clicks = clicks.take(clicks.times > 0)
        readers, firsts, queries = np.unique(clicks.users.astype(np.int64), return_index=True, return_inverse=True)
        earlier = [self.before("reader", readers, clicks.times[firsts] + 1, LINKED_BACK)] if self.parts else []
        read = Found.join([*earlier, (queries, clicks.items, np.full(len(clicks), np.inf), clicks.times)])
        order = np.argsort(read.queries, kind="stable")
        read, links = read.where(order), []
        for gap in range(1, LINKED_BACK + 1):
            later = gap + np.flatnonzero((read.queries[gap:] == read.queries[:-gap]) & np.isposinf(read.values[gap:]))
            sources, times, items = read.items[later - gap], read.times[later], read.items[later]
            links.append((sources, times, items, np.full(len(later), gap, np.int8)))
            links += [(items, times, sources, np.zeros(len(later), np.int8))] * (gap == 1)
        owners, times, items, gaps = map(np.concatenate, zip(*links, strict=True))
        # Of links at one moment, the order must not depend on how the clicks were split into parts.
        order = np.lexsort((gaps, items))
        return Tape(owners[order], times[order], items[order].astype(np.int32), gaps[order])

    def before(self, tape: str, owners: np.ndarray, times: np.ndarray, most: int = 2**40) -> Found:
        """Each owner's latest entries that are strictly earlier than its time."""
        found = Found.join([part[tape].before(owners, times, most) for part in self.parts])
        return found.where(found.back < most) if len(self.parts) > 1 else found

    def counts(self, tape: str, owners: np.ndarray, times: np.ndarray, spans: Sequence[int]) -> np.ndarray:
        """[spans, owners]: the entries within so many seconds before each time."""
        starts = (times - np.array([0, *spans])[:, None]).clip(0)
        places = np.sum([part[tape].place(owners, starts) for part in self.parts], axis=0)
        return places[0] - places[1:]
