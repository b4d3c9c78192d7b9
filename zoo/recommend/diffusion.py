"""Signed mass diffusion and heat conduction on the graph of readers and items."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import BaseModel
from scipy import sparse

from newszoo.ranking import ranked
from newszoo.recommend.clicks import Clicks

# Lists are compared on a sample of so many edges and readers.
TRIED_EDGES, TRIED_READERS, PAGE_CELLS = 300_000, 1_000, 1 << 22


class Signs(BaseModel):
    """A like weighs 1. Any other rating weighs `low[active][popular]`, by its reader's and its item's degree."""

    liked_from: float
    mass: float = 1
    low: Sequence[Sequence[float]] = ((0, 0), (0, 0))
    active_from: float = 1
    popular_from: float = 1

    def weights(self, ratings: np.ndarray, reader_degrees: np.ndarray, item_degrees: np.ndarray) -> np.ndarray:
        low = np.array(self.low)[(reader_degrees >= self.active_from) * 1, (item_degrees >= self.popular_from) * 1]
        return np.where(ratings < self.liked_from, low, 1).astype(np.float32)


@dataclass(frozen=True)
class Graph:
    clicks: Clicks
    shape: tuple[int, int]

    @cached_property
    def degrees(self) -> tuple[np.ndarray, np.ndarray]:
        """Of readers and of items. An edge counts whatever its sign."""
        sides = zip((self.clicks.users, self.clicks.items), self.shape, strict=True)
        readers, items = (np.bincount(side, minlength=size).astype(np.float32) for side, size in sides)
        return readers, items

    def matrix(self, values: np.ndarray | float = 1) -> sparse.csr_array:
        data = np.broadcast_to(np.float32(values), len(self.clicks))
        return sparse.csr_array((data, (self.clicks.users, self.clicks.items)), self.shape)

    def grouped(self, signs: Signs) -> Signs:
        """The groups part where each has half of the edges."""
        own = (np.median(x[side]) for x, side in zip(self.degrees, (self.clicks.users, self.clicks.items), strict=True))
        return signs.model_copy(update=dict(zip(("active_from", "popular_from"), map(float, own), strict=True)))

    def factors(self, signs: Signs) -> tuple[sparse.csr_array, sparse.csr_array, sparse.csr_array]:
        """The edges `a`, and two matrices whose product is `W[i, j] = k_i^−λ · Σ_v a_vi·a_vj / k_v · k_j^−(1−λ)`."""
        clicks, (readers, items) = self.clicks, (each.clip(1) for each in self.degrees)
        edges = signs.weights(clicks.ratings, readers[clicks.users], items[clicks.items])
        out = self.matrix(edges * items[clicks.items] ** -signs.mass / readers[clicks.users])
        return self.matrix(edges), sparse.csr_array(out.T), self.matrix(edges * items[clicks.items] ** (signs.mass - 1))

    def lists(self, signs: Signs, readers: np.ndarray, top: int) -> np.ndarray:
        """[readers, top] of the unread items with the most resource, or -1."""
        (edges, out, back), read, pages = self.factors(signs), self.matrix(), []
        for page in np.array_split(readers, len(readers) * max(self.shape) // PAGE_CELLS + 1):
            reached = (out.T @ edges[page].toarray().T).astype(np.float32)
            scores = (back.T @ reached).T + 1e-9 * self.degrees[1]
            scores[read[page].nonzero()] = -np.inf
            best = ranked(scores, top)
            pages.append(np.where(np.isinf(np.take_along_axis(scores, best, axis=1)), -1, best))
        return np.vstack(pages)


def trial(known: Clicks, wanted: Clicks, random: np.random.Generator) -> tuple[Graph, np.ndarray, Clicks]:
    """A graph small enough to try many settings on, some of its readers, and the clicks that those want."""
    readers = random.permutation(np.unique(known.users))
    readers = readers[np.argsort(~np.isin(readers, wanted.users), kind="stable")]
    readers = readers[: 1 + np.searchsorted(np.bincount(known.users)[readers].cumsum(), TRIED_EDGES)]
    asked = readers[np.isin(readers, wanted.users)][:TRIED_READERS]
    both = Clicks.join([known := known.take(np.isin(known.users, readers)), wanted.take(np.isin(wanted.users, asked))])
    users, items = (np.unique(each, return_inverse=True)[1] for each in (both.users, both.items))
    both = Clicks(users, items, both.times, both.ratings)
    known, wanted = both.take(slice(len(known))), both.take(slice(len(known), None))
    return Graph(known, (users.max() + 1, items.max() + 1)), np.unique(wanted.users), wanted
