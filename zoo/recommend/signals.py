"""For readers at some moments: the items worth scoring, and what speaks for each."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from newszoo.keywords.weights import heaviest, row_of_entries, with_values
from newszoo.ranking import found_among, ranges
from newszoo.recommend.catalogue import Catalogue
from newszoo.recommend.diffusion import Signs
from newszoo.recommend.tapes import Found, Log

HOUR = 3_600
SPANS = {"10_minutes": 600, "hour": HOUR, "6_hours": 6 * HOUR, "day": 24 * HOUR}
# How much is looked at: a reader's latest items, the site's latest clicks, and an item's latest links.
READ, CHAINED, LATEST_CLICKS, LINKS = 200, 4, 300, 600
# Each signal proposes so many items, as do popularity and the date of publication.
PROPOSED = 25


@dataclass(frozen=True)
class Weights:
    """What training fixed. `links` are matrices [items, items] by name, and `popular` the items by their likes."""

    signs: Signs
    links: Mapping[str, sparse.csr_array]
    degrees: np.ndarray
    likes: np.ndarray
    # Whether the order and the times of clicks count.
    follows_time: bool

    @cached_property
    def popular(self) -> np.ndarray:
        return np.argsort(-self.likes, kind="stable")


class Signals:
    """`queries` and `items` list the candidates, by query. `columns` has a value for each under every signal's name."""

    def __init__(self, weights: Weights, log: Log, catalogue: Catalogue, read: Found, times: np.ndarray, top: int):
        self._weights, self._log, self._catalogue, self._times = weights, log, catalogue, times
        self._sizes, self.read = np.bincount(read.queries, minlength=len(times)), read.where(read.back < READ)
        self._sums = self._through_links() | (self._through_time() if weights.follows_time else {})
        pool = max(top, PROPOSED)
        proposed = [heaviest(with_values(x, x.data.clip(1e-30)), pool) for x in self._sums.values()]
        parts = [row_of_entries(each) << 32 | each.indices for each in proposed]
        queries, places = ranges(self._sizes * 0, (self._sizes + pool).clip(max=len(weights.popular)))
        newest = catalogue.by_date.before(times * 0, times, pool)
        keys = np.sort(np.concatenate([*parts, queries << 32 | weights.popular[places], newest[0] << 32 | newest[1]]))
        is_open = np.diff(keys, prepend=-1) > 0
        is_open[found_among(np.sort(read.queries << 32 | read.items), keys)[0]] = False
        self._keys = keys[is_open & ~(catalogue.published[keys & 0xFFFFFFFF] >= times[keys >> 32])]
        self.queries, self.items = self._keys >> 32, self._keys & 0xFFFFFFFF
        self.columns = self._describe()

    def _matrix(self, queries: np.ndarray, items: np.ndarray, values: np.ndarray, width: int = 0) -> sparse.csr_array:
        shape = (len(self._times), width or len(self._catalogue.published))
        return sparse.csr_array((values.astype(np.float32), (queries, items)), shape)

    def _through_links(self) -> dict[str, sparse.csr_array]:
        weights = self._weights
        read = self.read.where(self.read.items < len(weights.degrees))
        signed = weights.signs.weights(read.values, self._sizes[read.queries], weights.degrees[read.items])
        self._edges = edges = self._matrix(read.queries, read.items, signed, len(weights.degrees))
        seen = self._matrix(read.queries, read.items, np.ones(len(signed)), len(weights.degrees))
        return {name: (edges if name == "diffusion" else seen) @ links for name, links in weights.links.items()}

    def _through_time(self) -> dict[str, sparse.csr_array]:
        times, last = self._times, self.read.where(self.read.back < CHAINED)
        latest = self._log.before("all", times * 0, times, LATEST_CLICKS)
        links = self._log.before("links", last.items, times[last.queries], LINKS)
        queries, back = last.queries[links.queries], last.back[links.queries]
        # Ages count from a source's latest link, so that a quiet spell does not blur them.
        ages = (links.times[np.arange(len(queries)) + links.back] - links.times) / HOUR

        def shares(values: np.ndarray) -> sparse.csr_array:
            values, kept = values / (np.bincount(links.queries, values)[links.queries] + 1), values > 0
            return self._matrix(queries[kept], links.items[kept], (values / back.clip(1))[kept])

        is_next = (back == 0) & (links.values == 1)
        return {
            "next": shares(is_next * 0.5 ** (ages / 48)),
            "next_lately": shares(is_next * 0.5 ** (ages / 3)),
            "near_last": shares(((back == 0) & ~is_next) * 0.5 ** (ages / 24)),
            "near_earlier": shares((back > 0) * 0.5 ** (ages / 24)),
            "hot": self._matrix(latest.queries, latest.items, 0.5 ** (latest.back / 150) / 150),
        }

    def _at_candidates(self, sums: sparse.csr_array) -> np.ndarray:
        found, places = found_among(self._keys, row_of_entries(sums) << 32 | sums.indices)
        return np.bincount(places, sums.data[found], len(self._keys)).astype(float)

    def of_best(self, values: np.ndarray, least: float = 1e-9) -> np.ndarray:
        """Each candidate's value as a share of its query's highest."""
        best = np.full(len(self._times), least)
        np.maximum.at(best, self.queries, values)
        return values / best[self.queries]

    def _describe(self) -> dict[str, np.ndarray]:
        weights, queries, items, times = self._weights, self.queries, self.items, self._times[self.queries]
        columns = {name: self._at_candidates(sums) for name, sums in self._sums.items()}
        for name in weights.links:
            columns[f"{name}_of_best"] = self.of_best(columns[name])
        spans = SPANS if weights.follows_time else {}
        *counts, clicks = self._log.counts("item", items, times, [*spans.values(), 2**32])
        *totals, total = self._log.counts("all", self._times * 0, self._times, [*spans.values(), 2**32])[:, queries]
        columns |= {f"share_of_{name}": x / (y + 3) for name, x, y in zip(spans, counts, totals, strict=True)}
        degrees, likes = (
            np.where(items < len(x), x[items.clip(max=len(x) - 1)], 0) for x in (weights.degrees, weights.likes)
        )
        columns |= {"clicks": clicks, "popularity": clicks / (total + 1), "history": self._sizes[queries]}
        liked = np.bincount(self.read.queries, ~(self.read.values < weights.signs.liked_from), len(self._sizes))
        columns["item_liked"] = (likes + 2) / (degrees + 2)
        columns["reader_likes"] = ((liked + 1) / (self._sizes.clip(max=READ) + 1))[queries]
        if "neighbours" in columns:
            # What the reader's items that are no neighbours of this one say for it, by its popularity.
            links, seen = weights.links["neighbours"], with_values(self._edges, np.ones_like(self._edges.data))
            near = self._at_candidates(seen @ with_values(links, np.ones_like(links.data)))
            columns["non_neighbours"] = (self._sizes.clip(max=READ)[queries] - near) * degrees / weights.degrees.sum()
        if weights.follows_time:
            last, seen_at = self.read.where(self.read.back == 0), np.full(len(self._sizes), np.nan)
            seen_at[last.queries] = last.times
            columns["seconds_away"] = times - seen_at[queries]
            columns["hours_old"] = (times - self._catalogue.published[items]) / HOUR
        return columns | self._content()

    def _content(self) -> dict[str, np.ndarray]:
        """The cosine to the latest item read, and the highest to any of the last few that were liked."""
        keywords, count = self._catalogue.keywords, len(self._keys)
        self.most_alike, alike, to_last = np.full(count, -1), np.zeros(count), np.zeros(count)
        read = self.read.where((self.read.back < 3 * CHAINED) & ~(self.read.values < self._weights.signs.liked_from))
        if keywords.nnz and count and len(read.items):
            # Each query has columns of its own, so that one product gives just the pairs that are wanted.
            sides = [keywords[self.items], keywords[read.items]]
            owners = (self.queries[row_of_entries(sides[0])], read.queries[row_of_entries(sides[1])])
            words = np.concatenate([owner << 32 | side.indices for owner, side in zip(owners, sides, strict=True)])
            distinct, columns = np.unique(words, return_inverse=True)
            own, theirs = (
                sparse.csr_array((side.data, at, side.indptr), (side.shape[0], len(distinct) + 1))
                for side, at in zip(sides, np.split(columns, [sides[0].nnz]), strict=True)
            )
            pairs = sparse.coo_array(own @ theirs.T)
            order = np.argsort(pairs.data, kind="stable")
            rows, sources, cosines = pairs.row[order], pairs.col[order], pairs.data[order]
            alike[rows], self.most_alike[rows], is_last = cosines, read.items[sources], read.back[sources] == 0
            to_last[rows[is_last]] = cosines[is_last]
        return {"content": alike, "content_of_last": to_last}

    def strongest_source(self, rows: np.ndarray, name: str) -> np.ndarray:
        """For some candidates, the item of the reader's whose link is the strongest."""
        edges = self._edges
        owners, at = ranges(edges.indptr[self.queries[rows]], edges.indptr[self.queries[rows] + 1])
        sources = np.full(len(rows), -1)
        if len(at):
            strengths, best = self._weights.links[name][edges.indices[at], self.items[rows][owners]], sources - np.inf
            np.maximum.at(best, owners, strengths.astype(float))
            is_best = strengths == best[owners]
            sources[owners[is_best]] = edges.indices[at[is_best]]
        return sources
