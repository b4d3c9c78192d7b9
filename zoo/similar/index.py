"""Search the checkpoint's articles and those added since, as one index."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from newszoo.keywords.weights import shared_entries
from newszoo.ranking import falling_within
from newszoo.similar.articles import Articles
from newszoo.similar.reprints import fold
from newszoo.similar.shelf import Shelf
from newszoo.tables import dates

# The most scores that are held at once.
CELLS = 1 << 21
SHOWN_KEYWORDS = 10
# The score of the best row, and the rows from that one down.
Story = tuple[float, list[int]]


@dataclass(frozen=True)
class Search:
    top: int
    alpha: float
    fold_reprints: bool = True
    # In seconds; the second is not included.
    period: tuple[float, float] | None = None


@dataclass(frozen=True)
class Index:
    """It never changes, so threads can share it. Rows run through `base`, then `added`.

    `present` says which of the base's rows have been neither removed nor replaced.
    """

    base: Shelf
    added: Shelf
    present: np.ndarray
    revision: int = 0

    @classmethod
    def of(cls, base: Shelf) -> Self:
        return cls(base, Shelf(base.articles.take(np.arange(0))), np.ones(len(base.articles), bool))

    @cached_property
    def size(self) -> int:
        return int(self.present.sum()) + len(self.added.articles)

    def changed(self, keys: Iterable[str], new: list[Articles], revision: int) -> Self:
        """Without the articles that have these keys, and with the new ones."""
        present, kept = self.present.copy(), np.ones(len(self.added.articles), bool)
        for key in keys:
            for shelf, flags in ((self.base, present), (self.added, kept)):
                if key in shelf.rows:
                    flags[shelf.rows[key]] = False
        added = Articles.join([self.added.articles.take(np.flatnonzero(kept)), *new])
        return type(self)(self.base, Shelf(added), present, revision)

    def row_of(self, key: str) -> int:
        """Or -1."""
        if key in self.added.rows:
            return len(self.present) + self.added.rows[key]
        row = self.base.rows.get(key, -1)
        return row if row >= 0 and self.present[row] else -1

    def take(self, rows: np.ndarray) -> Articles:
        is_added = rows >= len(self.present)
        if not is_added.any():
            return self.base.articles.take(rows)
        parts = self.base.articles.take(rows[~is_added]), self.added.articles.take(rows[is_added] - len(self.present))
        return Articles.join(parts).take(np.argsort(np.argsort(is_added, kind="stable")))

    def listed(self, name: str, rows: np.ndarray) -> list[Any]:
        base, added, split = self.base.articles.listed[name], self.added.articles.listed[name], len(self.present)
        return [base[row] if row < split else added[row - split] for row in rows.tolist()]

    def search(self, queries: Articles, own_rows: np.ndarray, search: Search) -> list[list[dict[str, Any]]]:
        """Each query's hits. Its entry of `own_rows`, unless -1, is never one."""
        found = self.stories(queries, own_rows, search)
        leaders = np.array([rows[0] for stories in found for _, rows in stories], int)
        askers = np.repeat(np.arange(len(found)), list(map(len, found)))
        fields = zip(
            *(self.listed(name, leaders) for name in ("id", "title", "published")),
            self._shared_keywords(queries, askers, leaders),
            (story for stories in found for story in stories),
            strict=True,
        )
        hits = [
            {
                "id": own,
                "score": score,
                "title": title,
                "published": None if time is None else dates.iso(time),
                "keywords": keywords,
                "reprints": self.listed("id", np.array(rows[1:])) if len(rows) > 1 else [],
            }
            for own, title, time, keywords, (score, rows) in fields
        ]
        return [hits[start:stop] for start, stop in pairwise(np.cumsum([0, *map(len, found)]).tolist())]

    def stories(self, queries: Articles, own_rows: np.ndarray, search: Search) -> list[list[Story]]:
        """Each query's best stories."""
        found: list[list[Story]] = [[] for _ in range(len(queries))]
        waiting, count = np.arange(len(queries)), (3 if search.fold_reprints else 1) * search.top + 1
        while len(waiting):
            short = []
            for block, rows, scores in self._ranked(queries, waiting, count, search):
                is_hit = (scores > -np.inf) & (rows != own_rows[block, None])
                places = np.where(is_hit, is_hit.cumsum(axis=1) - 1, -1)
                stories = fold(self._sketches(rows), is_hit, search.top) if search.fold_reprints else places
                for at, query in enumerate(block.tolist()):
                    found[query] = _by_story(stories[at], rows[at], scores[at])[: search.top]
                # Where reprints filled the list, there may be further stories below it.
                short.append(block[(stories.max(axis=1) + 1 < search.top) & (scores[:, -1] > -np.inf)])
            waiting, count = np.concatenate(short) if count < self.size else waiting[:0], 8 * count
        return found

    def _ranked(
        self, queries: Articles, which: np.ndarray, count: int, search: Search
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Blocks of queries, with the rows and scores of their `count` best articles, best first."""
        shelves = []
        for shelf, offset in ((self.base, 0), (self.added, len(self.present))):
            allowed = None if offset or self.present.all() else self.present
            if search.period:
                within = (search.period[0] <= shelf.times) & (shelf.times < search.period[1])
                allowed = within if allowed is None else within & allowed
            if len(shelf.articles):
                shelves.append((shelf, offset, shelf.aligned(queries), allowed))
        size = max(1, CELLS // max(len(self.present), self.size, min(count, self.size) * queries.vectors.shape[1]))
        for block in (which[start : start + size] for start in range(0, len(which), size)):
            parts = []
            for shelf, offset, keywords, allowed in shelves:
                own = keywords if len(block) == len(queries) else keywords[block]
                rows, scores = shelf.best(queries.vectors[block], own, allowed, count, search.alpha)
                parts.append((rows + offset, scores))
            rows, scores = map(np.hstack, zip(*parts, strict=True))
            order = np.lexsort((rows, -scores))[:, :count]
            yield block, np.take_along_axis(rows, order, axis=1), np.take_along_axis(scores, order, axis=1)

    def _sketches(self, rows: np.ndarray) -> np.ndarray:
        sketches, is_added = self.base.articles.sketches.take(rows, axis=0, mode="clip"), rows >= len(self.present)
        sketches[is_added] = self.added.articles.sketches[rows[is_added] - len(self.present)]
        return sketches

    def _shared_keywords(self, queries: Articles, askers: np.ndarray, rows: np.ndarray) -> list[list[str]]:
        """For pairs of a query and a row, from the keyword that adds most to the overlap."""
        shared: list[list[str]] = [[]] * len(rows)
        for shelf, offset in ((self.base, 0), (self.added, len(self.present))):
            if len(pairs := np.flatnonzero((offset <= rows) & (rows < offset + len(shelf.articles)))):
                both = (shelf.aligned(queries), askers[pairs], shelf.articles.keywords, rows[pairs] - offset)
                owners, columns, products = shared_entries(*both)
                starts = owners.searchsorted(np.arange(len(pairs) + 1))
                words = [shelf.articles.terms[at] for at in columns[falling_within(starts, products)].tolist()]
                for pair, (start, stop) in zip(pairs.tolist(), pairwise(starts.tolist()), strict=True):
                    shared[pair] = words[start : min(stop, start + SHOWN_KEYWORDS)]
        return shared


def _by_story(stories: np.ndarray, rows: np.ndarray, scores: np.ndarray) -> list[Story]:
    grouped: dict[int, Story] = {}
    for story, row, score in zip(stories.tolist(), rows.tolist(), scores.tolist(), strict=True):
        if story >= 0:
            grouped.setdefault(story, (score, []))[1].append(row)
    return list(grouped.values())
